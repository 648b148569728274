-- The "WiFi" preset of Apple's Network Link Conditioner, for each guest of a wired host.
-- Unverified: the numbers are recalled, not checked against the tool.
local line = link {
    down_rate = "40000kbit",
    up_rate = "33000kbit",
    down_delay = "1ms",
    up_delay = "1ms",
}
peer {}
peers { count = 3, on = line }
