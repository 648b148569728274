#!/usr/bin/env python3
"""A two-player lockstep game at 30 tics a second, in two builds, for `lagbench compare`.

    duel.py resend [DELAY]   sends each input once, and again when the game has waited 100 ms
    duel.py repeat [DELAY]   puts every input that is not yet acknowledged in each packet

DELAY is the input delay in tics.
"""

import os
import select
import socket
import sys
import time

RATE, SECONDS, PATIENCE = 30, 10, 3

build, delay = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 4
me = int(os.environ["LAGBENCH_PEER"])
other = (socket.gethostbyname(f"peer{3 - me}"), 7000)
wire = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
wire.bind(("", 7000))

received = set(range(delay))  # the tics for which the other's input is here
tic, missing, acknowledged, waited = 0, 0, delay, 0
# Each player starts at a set moment, so that the time Python took to load changes no figure.
start = (int(time.monotonic() * 10) + 1) / 10 + me / RATE / 8
for tick in range(1, RATE * SECONDS):
    time.sleep(max(start + tick / RATE - time.monotonic(), 0))
    while select.select([wire], [], [], 0)[0]:
        wanted, *inputs = map(int, wire.recv(1500).split())
        acknowledged = max(acknowledged, wanted)
        received.update(inputs)
    while missing in received:
        missing += 1

    newest = tic + delay
    first = acknowledged if build == "repeat" or waited >= PATIENCE else newest
    wire.sendto(" ".join(map(str, [missing, *range(first, newest + 1)])).encode(), other)
    if tic < missing:
        print("@lagbench", tic, flush=True)
        tic, waited = tic + 1, 0
    else:
        waited += 1
