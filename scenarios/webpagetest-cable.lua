-- The "Cable" preset of WebPageTest, for each guest of a wired host.
-- Modelling choice, WebPageTest's (an older revision of connectivity.ini.sample).
local line = link {
    down_rate = "5000kbit",
    up_rate = "1000kbit",
    down_delay = "14ms",
    up_delay = "14ms",
}
peer {}
peers { count = 3, on = line }
