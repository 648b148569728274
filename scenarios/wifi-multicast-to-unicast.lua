-- wifi-broadcast-batching cured: the access point sends each station its own copy of a broadcast.
-- The option is hostapd's. That the copies follow unicast's rules is a modelling choice.
local air = wifi { standard = "g", power_save = true, dtim = 3, multicast_to_unicast = true }
peers { count = 4, on = air }
