std = "lua54"
max_line_length = 100
read_globals = {
    "link", "wifi", "bluetooth", "cellular", "lan", "serial", "modem",
    "peers", "peer", "game", "duration", "at", "every", "now", "param", "expect", "partition",
    "run_with",
}
