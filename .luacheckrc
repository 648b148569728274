std = "lua54"
max_line_length = 100
read_globals = {
    "link", "wifi", "bluetooth", "cellular", "bridged_lan",
    "peers", "peer", "game", "duration", "at", "every", "now", "param", "expect", "partition",
    "run_with",
}
