-- The "Fast 4G" preset of Chrome DevTools, for each guest of a wired host.
-- Modelling choice, Chrome's (NetworkManager.ts): it adds 165 ms to each request to imitate a
-- round trip of 60 ms, which is what packets get here.
local line = link {
    down_rate = "8100kbit",
    up_rate = "1350kbit",
    down_delay = "30ms",
    up_delay = "30ms",
}
peer {}
peers { count = 3, on = line }
