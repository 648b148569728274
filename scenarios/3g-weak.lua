-- Phones at the edge of a 3G cell: a thin uplink, a deep buffer, and repeats instead of losses.
-- Modelling choice, all of it.
local cell = cellular { rtt = "250ms", up_rate = "64kbit", tti = "10ms", frame_error = "10%" }
peer {}
peers { count = 3, on = cell }
