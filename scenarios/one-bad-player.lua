-- Everyone is 10 ms apart, but peer 2 is 100 ms away on a line that loses packets.
-- Modelling choice: an example of one peer's own settings.
local path = link { delay = "10ms" }
peer { on = path }
peer { on = path, delay = "100ms", jitter = "20ms", loss = "3%" }
peers { count = 2, on = path }
