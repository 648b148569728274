-- The "hsdpa" preset of the Android emulator, for each guest of a wired host.
-- Modelling choice, Android's (its help text), which adds no delay.
local line = link { down_rate = "13980kbit", up_rate = "5760kbit" }
peer {}
peers { count = 3, on = line }
