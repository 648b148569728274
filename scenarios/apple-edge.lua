-- The "Edge" preset of Apple's Network Link Conditioner, for each guest of a wired host.
-- Unverified: the numbers are recalled, not checked against the tool.
local line = link {
    down_rate = "240kbit",
    up_rate = "200kbit",
    down_delay = "400ms",
    up_delay = "440ms",
}
peer {}
peers { count = 3, on = line }
