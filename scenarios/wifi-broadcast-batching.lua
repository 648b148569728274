-- wifi-ap with a dozing bystander, so broadcasts wait for every third beacon: 307.2 ms.
-- The rule is that of Linux's mac80211. DTIM 3 is a modelling choice; hostapd's default is 2.
local air = wifi { standard = "g", mode = "ap", power_save = true, dtim = 3 }
peers { count = 4, on = air }
