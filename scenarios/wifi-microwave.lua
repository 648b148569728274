-- Interference that garbles half of all frames for five seconds in every twenty.
-- Both figures are modelling choices.
local air = wifi { standard = "g" }
peers { count = 4, on = air }

local step = 0
every("5s", function()
    step = step + 1
    air:set { frame_error = step % 4 == 1 and "50%" or "0%" }
end)
