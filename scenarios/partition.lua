-- Peers 1 and 2 cannot reach each other from 10 s to 12 s; everyone else hears both.
-- Modelling choice: an example of a partition.
peers { count = 4, on = link { delay = "20ms" } }
at("10s", function() partition({ { 1 }, { 2 } }, "2s") end)
