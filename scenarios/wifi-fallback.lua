-- Peer 2 walks away from the access point and back, and its rate falls to follow the signal.
-- The algorithm is Auto Rate Fallback. The walk, 40 s long, is a modelling choice.
local air = wifi { standard = "g", fallback = true }
peers { count = 4, on = air }

for step, usable in ipairs { "36Mbit", "18Mbit", "9Mbit", "6Mbit", "9Mbit", "24Mbit", "none" } do
    at(5 * step .. "s", function() air:set { peer = 2, usable_rate = usable } end)
end
