-- A 30 ms path that loses 3.8% of its packets, in runs of four on average.
-- Modelling choice: Gilbert-Elliott, as netem's "loss gemodel 1% 25%".
peers { count = 4, on = link { delay = "30ms", burst_enter = "1%", burst_exit = "25%" } }
