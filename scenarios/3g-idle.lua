-- Phones on 3G whose radios start idle, so that the first packets wait two seconds.
-- Modelling choice: the 360 ms ping of 3g, and the default timers of AT&T's ARO analyser.
peer {}
peers { count = 3, on = cellular { rtt = "360ms", start = "idle" } }
