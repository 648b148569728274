-- One game with peer 2 on surging Bluetooth and everyone else on WiFi.
-- Modelling choice: the networks of wifi-ap and bluetooth-surge.
local air = wifi { standard = "g", rate = "54Mbit" }
local piconet = bluetooth { hold_every = "500ms", hold_length = "80ms", stack_delay = "5ms" }
peers {
    count = 4,
    on = function(peer)
        return peer == 2 and piconet or air
    end,
}
