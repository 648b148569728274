-- A campus of bridged Ethernet segments, whose slow trunks carry every broadcast.
-- All players share one segment. Compare p2p with p2p-broadcast, and read the bystander figures.
-- Modelling choice, after John Carmack's account of Doom's first release.
local campus = bridged_lan { segments = 8, trunk_rate = "128kbit", bystander_load = "40%" }
peers { count = 4, on = campus }
