-- A path that does a little of everything: long-tailed jitter, reordering, copies and damage.
-- Modelling choice, for shaking out a protocol; no real path was measured.
local path = link {
    delay = "40ms",
    jitter = "15ms",
    distribution = "paretonormal",
    delay_correlation = "50%",
    reorder = "2%",
    loss = "1%",
    duplicate = "1%",
    corrupt = "0.5%",
}
peers { count = 4, on = path }
