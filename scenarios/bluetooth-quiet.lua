-- Phones on an undisturbed Bluetooth piconet, where polling is the only wait.
-- Modelling choice: the common 25 ms poll and Linux's page scan. Eight peers at most.
peers { count = 4, on = bluetooth { page_scan = true } }
