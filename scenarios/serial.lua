-- A null-modem cable at 38,400 bit/s, for two players.
-- Modelling choice: ten bits a byte (8N1); the payload and two framing bytes cross, without the
-- 42 bytes of Ethernet, IPv4 and UDP. With more players, each has one port for all that it sends.
local cable = link { rate = "38400bit", bits_per_byte = 10, overhead = -40, queue = 64 }
peers { count = 2, on = cable }
