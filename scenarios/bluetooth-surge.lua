-- Phones on Bluetooth whose buffers back up and drain in regular surges.
-- Modelling choice: the radio is lent to WiFi for 120 ms of every 500. Peer 1 is the master.
local piconet = bluetooth { hold_every = "500ms", hold_length = "120ms", frame_error = "2%" }
peers { count = 4, on = piconet }
