-- A path that delays and drops UDP, and leaves ping and TCP alone.
-- Modelling choice: an example of a filter.
peers { count = 4, on = link { filter = "udp", delay = "50ms", loss = "2%" } }
