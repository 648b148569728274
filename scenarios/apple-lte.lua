-- The "LTE" preset of Apple's Network Link Conditioner, for each guest of a wired host.
-- Unverified: the numbers are recalled, not checked against the tool.
local line = link {
    down_rate = "50000kbit",
    up_rate = "10000kbit",
    down_delay = "50ms",
    up_delay = "65ms",
}
peer {}
peers { count = 3, on = line }
