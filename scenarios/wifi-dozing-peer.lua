-- Peer 2 saves power, so all that is sent to it waits for the next beacon, up to 102.4 ms.
-- The beacon interval is hostapd's default. That it dozes again at once is a modelling choice.
local air = wifi { standard = "g" }
peer { on = air }
peer { on = air, power_save = true }
peers { count = 2, on = air }
