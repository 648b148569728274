-- The "umts" preset of the Android emulator, for each guest of a wired host.
-- Modelling choice, Android's (its help text): its source admits that the delays are invented,
-- and it states no direction. Here they are one way.
local line = link {
    down_rate = "384kbit",
    up_rate = "384kbit",
    delay = "117.5ms",
    jitter = "82.5ms",
}
peer {}
peers { count = 3, on = line }
