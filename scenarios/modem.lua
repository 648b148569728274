-- Two players who have dialled each other at 14,400 bit/s.
-- Modelling choice: 50 ms one way, from the 110 to 159 ms that Low End Mac measured in 1998
-- (direction unstated); otherwise as the serial scenario.
local call = link {
    rate = "14400bit",
    delay = "50ms",
    bits_per_byte = 10,
    overhead = -40,
    queue = 64,
}
peers { count = 2, on = call }
