"""Writes ping logs and irtt files with known contents. A round trip is in ms, or None if lost."""

import json

START = 1_700_000_000


def linux(trips, interval=1.0, stamps=False, summary=True, first=1, host="10.0.0.1"):
    replies = sorted((n * interval + rtt / 1000, n, rtt) for n, rtt in enumerate(trips)
                     if rtt is not None)
    lines = [f"PING {host} ({host}) 56(84) bytes of data."]
    lines += [f"[{START + at:.6f}] " * stamps + f"64 bytes from {host}: "
              f"icmp_seq={(first + n) % 65536} ttl=64 time={rtt:.3f} ms" for at, n, rtt in replies]
    if summary:
        lines += ["", f"--- {host} ping statistics ---",
                  f"{len(trips)} packets transmitted, {len(replies)} received, "
                  f"{100 - 100 * len(replies) / len(trips):g}% packet loss, "
                  f"time {(len(trips) - 1) * interval * 1000:.0f}ms",
                  "rtt min/avg/max/mdev = 1.000/2.000/3.000/0.500 ms"]
    return "\n".join(lines) + "\n"


def irtt(trips, interval=0.02, offset_ms=0):
    """A round trip may also be "true_up" or "true_down". A quarter of each is spent going up."""
    def entry(n, rtt):
        lost = rtt is None or isinstance(rtt, str)
        delay = {} if lost else {"rtt": round(rtt * 1e6),
                                 "send": round((rtt / 4 + offset_ms) * 1e6),
                                 "receive": round((rtt * 3 / 4 - offset_ms) * 1e6)}
        sent = round(n * interval * 1e9)
        return {"seqno": n, "lost": (rtt or "true") if lost else "false", "delay": delay,
                "timestamps": {"client": {"send": {"wall": START * 10**9 + sent,
                                                   "monotonic": sent}}}}

    return json.dumps({
        "version": {"irtt": "0.9.0", "json_format": 1},
        "config": {"remote_address": "10.0.0.1:2112",
                   "params": {"interval": round(interval * 1e9), "length": 60}},
        "stats": {"duplicates": 2, "note": 'a "}" in a string'},
        "round_trips": [entry(n, rtt) for n, rtt in enumerate(trips)]}, indent=4)


def wait_for_hold(at, every, length):
    """In ms, for a packet sent at `at` seconds, if the last `length` of each period is held."""
    left = every - at % every
    return 1000 * left if left <= length else 0


def bursty(random, count, enter, leave):
    """Whether each packet is lost, by Gilbert's model."""
    bad, lost = False, []
    for _ in range(count):
        bad = random.random() >= leave if bad else random.random() < enter
        lost.append(bad)
    return lost
