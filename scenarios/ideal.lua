-- A link that does nothing, to build on from the command line: --set link.delay=50ms.
-- Modelling choice: no delay, no loss and no limit.
peers { count = 4, on = link {} }
