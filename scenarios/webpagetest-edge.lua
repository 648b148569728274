-- The "Edge" preset of WebPageTest, for each guest of a wired host.
-- Modelling choice, WebPageTest's (an older revision of connectivity.ini.sample).
local line = link {
    down_rate = "240kbit",
    up_rate = "200kbit",
    down_delay = "420ms",
    up_delay = "420ms",
}
peer {}
peers { count = 3, on = line }
