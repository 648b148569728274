-- A Mahimahi trace that delivers every 20 ms and stalls for 300 ms of every two seconds.
-- Modelling choice: the trace is made up. For a recorded one, write link { trace = "FILE" }.
local times_ms = {}
for ms = 320, 2000, 20 do
    times_ms[#times_ms + 1] = ms
end
peer {}
peers { count = 3, on = link { delay = "20ms", trace_times = table.concat(times_ms, " ") } }
