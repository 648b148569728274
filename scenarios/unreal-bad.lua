-- The "Bad" profile of Unreal Engine's network emulation, between guests and a wired host.
-- Unverified: the numbers, which are one way, are recalled and not checked against the engine.
local line = link { delay = "150ms", jitter = "50ms", loss = "5%" }
peer {}
peers { count = 3, on = line }
