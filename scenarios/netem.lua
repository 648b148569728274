-- A netem string, with netem's meaning; give yours with --set 'link.netem=delay 100ms loss 1%'.
-- Modelling choice: the numbers are only an example.
peers { count = 4, on = link { netem = "delay 40ms loss 1% rate 10mbit" } }
