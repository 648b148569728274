-- Bluetooth under interference, which turns into delay and not into loss.
-- Modelling choice: one baseband packet in five fails. Eight peers at most.
peers { count = 4, on = bluetooth { frame_error = "20%", max_slots = 1 } }
