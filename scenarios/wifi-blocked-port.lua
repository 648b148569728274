-- An access point that passes DNS, so games find each other, and drops all other UDP.
-- Even-numbered peers are behind it and the rest are wired, which is a modelling choice.
local air = wifi { standard = "g", block = "udp and not (port 53 or port 5353)" }
local wire = link { delay = "0.1ms" }
peers { count = 4, on = function(n) return n % 2 == 0 and air or wire end }
