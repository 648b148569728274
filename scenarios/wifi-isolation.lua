-- A guest network whose stations reach the wired peer 1, but not each other.
-- The option is hostapd's ap_isolate. The layout is a modelling choice.
local air = wifi { standard = "g", isolation = true }
peer {}
peers { count = 3, on = air }
