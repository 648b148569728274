-- A topology of your own: lockstep in which every packet repeats the last few commands, and a
-- peer that has waited too long asks for the one it lacks.
--
--   lagbench sim wifi-ap --topology examples/redundant.lua --set game.copies=1

local copies = setting("copies", 3, "How many packets carry each command")
local patience = setting("patience", "100ms", "How often to ask for a missing command")
local LEAD = 5

local commands, sampled_at = {}, {} -- commands[peer][tic]
for peer = 1, peer_count do commands[peer] = {} end
local sampled, played, state = 0, 0, 0

---Sends this peer's commands from tic `first` on.
---@param to integer
---@param first integer
local function send_commands(to, first)
    local bytes = string.char(table.unpack(commands[me], first, sampled - 1))
    send(to, string.pack(">c1I4", "C", first) .. bytes, first, #bytes)
end

---Runs every tic for which all commands are here.
local function play()
    while true do
        local next_state = state
        for peer = 1, peer_count do
            if not commands[peer][played] then return end
            next_state = next_state * 31 + commands[peer][played]
        end
        state = next_state
        tic(played, state)
        command_run(sampled_at[played])
        sampled_at[played] = nil
        for peer = 1, peer_count do commands[peer][played - 2 * LEAD] = nil end
        played = played + 1
    end
end

function start()
    local stuck_at = played
    after(patience, function()
        for peer = 1, peer_count do
            if peer ~= me and played == stuck_at and not commands[peer][played] then
                send(peer, string.pack(">c1I4", "?", played))
                figure("requests", 1)
            end
        end
        start()
    end)
end

function tick()
    if sampled - played < LEAD then
        commands[me][sampled], sampled_at[sampled] = math.random(0, 255), now()
        sampled = sampled + 1
    end
    for peer = 1, peer_count do
        if peer ~= me then send_commands(peer, math.max(sampled - math.min(copies, LEAD), 0)) end
    end
    play()
end

function receive(from, payload)
    if #payload < 5 then return end
    local kind, first, rest = string.unpack(">c1I4", payload)
    if kind == "?" and commands[me][first] then
        send_commands(from, first)
    elseif kind == "C" then
        for i = math.max(played - first, 0), #payload - rest do
            commands[from][first + i] = payload:byte(rest + i)
        end
        play()
    end
end
