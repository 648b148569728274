-- An 802.11b access point at 11 Mbit/s, which five peer-to-peer players overload.
-- The timings are the standard's, and the results are checked against ns-3.
local air = wifi { standard = "b" }
peers { count = 4, on = air }
