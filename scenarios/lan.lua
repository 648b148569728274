-- A switched gigabit LAN with no loss: the baseline for every other network.
-- Modelling choice: 0.1 ms one way.
local wire = link { delay = "0.1ms", rate = "1Gbit" }
peers { count = 4, on = wire }
