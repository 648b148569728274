-- The "Very Bad Network" preset of Apple's Network Link Conditioner, for each guest of a host.
-- Unverified: the numbers are recalled, not checked against the tool.
local line = link {
    down_rate = "1000kbit",
    up_rate = "1000kbit",
    down_delay = "500ms",
    up_delay = "500ms",
    loss = "10%",
}
peer {}
peers { count = 3, on = line }
