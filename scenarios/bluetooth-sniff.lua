-- Bluetooth slaves that save power by listening only every 100 ms.
-- Modelling choice, within the 50 to 500 ms that Linux asks for. Eight peers at most.
peers { count = 4, on = bluetooth { sniff = "100ms" } }
