-- Peer 2 is a Linux laptop that stalls for 2.8 s every 30 s, probably to scan for networks.
-- Reported by a user of the rtl8812au driver (github.com/aircrack-ng/rtl8812au/issues/708).
local air = wifi { standard = "n" }
peer { on = air }
peer { on = air, scan_every = "30s", scan_length = "2.8s" }
peers { count = 2, on = air }
