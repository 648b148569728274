-- Phones on Bluetooth whose buffers back up and drain in regular surges.
-- Modelling choice, all of it: the radio is shared with WiFi, which takes 80 ms of every 500 and
-- leaves room for one-slot packets only. Peer 1 is the master; a piconet holds eight at most.
local piconet = bluetooth {
    hold_every = "500ms",
    hold_length = "80ms",
    max_slots = 1,
    turn_length = "5ms",
    frame_error = "1%",
    stack_delay = "5ms",
}
peers { count = 4, on = piconet }
