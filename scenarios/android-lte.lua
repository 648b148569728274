-- The "lte" preset of the Android emulator, for each guest of a wired host.
-- Modelling choice, Android's (its help text), which adds no delay.
local line = link { down_rate = "173000kbit", up_rate = "58000kbit" }
peer {}
peers { count = 3, on = line }
