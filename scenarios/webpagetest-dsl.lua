-- The "DSL" preset of WebPageTest, for each guest of a wired host.
-- Modelling choice, WebPageTest's (an older revision of connectivity.ini.sample).
local line = link {
    down_rate = "1500kbit",
    up_rate = "384kbit",
    down_delay = "25ms",
    up_delay = "25ms",
}
peer {}
peers { count = 3, on = line }
