-- The "Slow 4G" preset of Chrome DevTools, for each guest of a wired host.
-- Modelling choice, Chrome's (NetworkManager.ts): it adds 562.5 ms to each request to imitate a
-- round trip of 150 ms, which is what packets get here.
local line = link {
    down_rate = "1440kbit",
    up_rate = "675kbit",
    down_delay = "75ms",
    up_delay = "75ms",
}
peer {}
peers { count = 3, on = line }
