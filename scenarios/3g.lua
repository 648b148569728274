-- Phones on 3G and a wired host, with a ping of 360 ms.
-- Measured: the ping, by John Carmack in Dallas in 2009 (his notes on Doom Classic).
-- Modelling choice: the rates, and radios that start awake; 3g-idle starts them idle.
peer {}
peers { count = 3, on = cellular { rtt = "360ms" } }
