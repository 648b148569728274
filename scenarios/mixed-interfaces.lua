-- A host with two interfaces: WiFi to the others, and Bluetooth, in its own subnet, to peer 2.
-- Modelling choice: the networks of wifi-ap and bluetooth-quiet.
local air = wifi { standard = "g", rate = "54Mbit" }
local piconet = bluetooth { page_scan = true }
peer { on = { air, piconet } }
peer { on = piconet }
peers { count = 2, on = air }
