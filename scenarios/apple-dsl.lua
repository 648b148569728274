-- The "DSL" preset of Apple's Network Link Conditioner, for each guest of a wired host.
-- Unverified: the numbers are recalled, not checked against the tool.
local line = link {
    down_rate = "2000kbit",
    up_rate = "256kbit",
    down_delay = "5ms",
    up_delay = "5ms",
}
peer {}
peers { count = 3, on = line }
