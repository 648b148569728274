-- The "3G" preset of WebPageTest, for each guest of a wired host.
-- Modelling choice, WebPageTest's (an older revision of connectivity.ini.sample).
local line = link {
    down_rate = "1600kbit",
    up_rate = "768kbit",
    down_delay = "150ms",
    up_delay = "150ms",
}
peer {}
peers { count = 3, on = line }
