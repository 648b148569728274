-- The "Home Fiber" preset of Unity's network simulator, between guests and a wired host.
-- Modelling choice, Unity's (Multiplayer Tools 2.2.10); as there, it applies once each way.
local line = link { delay = "10ms", jitter = "1ms" }
peer {}
peers { count = 3, on = line }
