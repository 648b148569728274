-- The "Dial" preset of WebPageTest, for each guest of a wired host.
-- Modelling choice, WebPageTest's (an older revision of connectivity.ini.sample).
local line = link {
    down_rate = "49kbit",
    up_rate = "30kbit",
    down_delay = "60ms",
    up_delay = "60ms",
}
peer {}
peers { count = 3, on = line }
