-- Peer 2 is a Mac whose radio leaves the channel for AirDrop's AWDL: 90 ms in every 500.
-- Measured by the tapflow project (github.com/jo-duchan/tapflow, awdl-wifi-latency-diagnosis.md).
local air = wifi { standard = "ac" }
peer { on = air }
peer { on = air, scan_every = "500ms", scan_length = "90ms" }
peers { count = 2, on = air }
