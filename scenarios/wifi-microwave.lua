-- Interference that garbles half of all frames for five seconds in every twenty.
-- Both figures are modelling choices.
local air = wifi { standard = "g" }
peers { count = 4, on = air }

local second = 0
every("5s", function()
    second = (second + 5) % 20
    air:set { frame_error = second == 5 and "50%" or "0%" }
end)
