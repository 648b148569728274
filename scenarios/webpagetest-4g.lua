-- The "4G" preset of WebPageTest, for each guest of a wired host.
-- Unverified: the numbers are recalled, not checked against the tool.
local line = link {
    down_rate = "9000kbit",
    up_rate = "9000kbit",
    down_delay = "85ms",
    up_delay = "85ms",
}
peer {}
peers { count = 3, on = line }
