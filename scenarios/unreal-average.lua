-- The "Average" profile of Unreal Engine's network emulation, between guests and a wired host.
-- Unverified: the numbers, which are one way, are recalled and not checked against the engine.
local line = link { delay = "45ms", jitter = "15ms", loss = "1%" }
peer {}
peers { count = 3, on = line }
