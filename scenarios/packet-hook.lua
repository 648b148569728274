-- A script judges each packet: of those that peer 2 sends, every tenth is 60 ms late.
-- Modelling choice: an example of on_packet, which can also drop, duplicate and rewrite.
local path = link { delay = "20ms" }
peers { count = 4, on = path }
local seen = 0
path:on_packet(function(packet)
    if packet.from == 2 then
        seen = seen + 1
        if seen % 10 == 0 then
            packet:delay("60ms")
        end
    end
end)
