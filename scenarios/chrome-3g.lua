-- The "3G" preset of Chrome DevTools, for each guest of a wired host.
-- Modelling choice, Chrome's (NetworkManager.ts): it adds 2000 ms to each request to imitate a
-- round trip of 400 ms, which is what packets get here.
local line = link {
    down_rate = "400kbit",
    up_rate = "400kbit",
    down_delay = "200ms",
    up_delay = "200ms",
}
peer {}
peers { count = 3, on = line }
