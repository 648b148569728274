-- Guests whose uplink sags below the game's needs from 10 s to 20 s, behind a deep buffer.
-- Modelling choice. The codel scenario is the cure.
local lines = link { delay = "20ms", up_rate = "1Mbit", down_rate = "8Mbit", queue = 1000 }
peer {}
peers { count = 3, on = lines }
at("10s", function() lines:set { up_rate = "16kbit" } end)
at("20s", function() lines:set { up_rate = "1Mbit" } end)
