-- One far station at 1 Mbit/s, whose long frames delay everyone on the access point.
-- Its rate and its 10% of garbled frames are modelling choices.
local air = wifi { standard = "g" }
peer { on = air }
peer { on = air, rate = "1Mbit", frame_error = "10%" }
peers { count = 2, on = air }
