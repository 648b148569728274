-- Everyone is 20 ms apart, but packets from peer 2 to peer 1 take a slow, lossy detour.
-- Modelling choice: an example of one pair's own settings.
local path = link { delay = "20ms" }
peers { count = 4, on = path }
path:set { from = 2, to = 1, delay = "150ms", loss = "5%" }
