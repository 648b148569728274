-- A path that worsens from 10 s to 30 s, fails for two seconds, and comes back.
-- Modelling choice: an example of a ramp and an outage.
local path = link { delay = "20ms" }
peers { count = 4, on = path }
at("10s", function() path:ramp({ delay = "200ms", loss = "20%" }, "20s") end)
at("31s", function()
    path:outage("2s")
    path:set { delay = "20ms", loss = "0%" }
end)
