-- The "gsm" preset of the Android emulator, for each guest of a wired host.
-- Modelling choice, Android's (its help text): its source admits that the delays are invented,
-- and it states no direction. Here they are one way.
local line = link {
    down_rate = "14.4kbit",
    up_rate = "14.4kbit",
    delay = "350ms",
    jitter = "200ms",
}
peer {}
peers { count = 3, on = line }
