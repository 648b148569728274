-- The "3G" preset of Apple's Network Link Conditioner, for each guest of a wired host.
-- Unverified: the numbers are recalled, not checked against the tool.
local line = link {
    down_rate = "780kbit",
    up_rate = "330kbit",
    down_delay = "100ms",
    up_delay = "100ms",
}
peer {}
peers { count = 3, on = line }
