-- Phones in a quiet ad hoc 802.11g network at 54 Mbit/s, so each datagram takes one hop.
-- The timings are the standard's, and the results are checked against ns-3.
local air = wifi { standard = "g", mode = "adhoc" }
peers { count = 4, on = air }
