-- A wired host whose guests are, in turn, on DSL, LTE and WiFi.
-- Modelling choice: the lines of webpagetest-dsl, lte and wifi-ap.
local guests = {
    link { down_rate = "1500kbit", up_rate = "384kbit", down_delay = "25ms", up_delay = "25ms" },
    cellular { technology = "lte", frame_error = "10%" },
    wifi { standard = "g", rate = "54Mbit" },
}
peer {}
peers {
    count = 3,
    on = function(peer)
        return guests[(peer - 2) % #guests + 1]
    end,
}
