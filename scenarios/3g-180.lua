-- Phones on a good 3G network and a wired host, with a ping of 180 ms.
-- Unverified: John Carmack had the figure at second hand (his notes on Doom Classic).
peer {}
peers { count = 3, on = cellular { rtt = "180ms" } }
