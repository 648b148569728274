-- A tunnel that silently drops IP packets over 1280 bytes; try --set game.payload=1300.
-- Modelling choice: 1280 is the least that IPv6 allows.
peers { count = 4, on = link { delay = "20ms", mtu = 1280 } }
