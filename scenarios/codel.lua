-- The bufferbloat scenario with CoDel, which drops early to keep the queue short.
-- Modelling choice; CoDel's 5 ms target and 100 ms interval are those of RFC 8289.
local lines = link { delay = "20ms", up_rate = "1Mbit", down_rate = "8Mbit", discipline = "codel" }
peer {}
peers { count = 3, on = lines }
at("10s", function() lines:set { up_rate = "16kbit" } end)
at("20s", function() lines:set { up_rate = "1Mbit" } end)
