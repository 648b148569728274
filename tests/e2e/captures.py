"""Builds packets and capture files byte by byte, sharing nothing with lagbench's readers."""

import ipaddress
import struct

ETHERNET, RAW, LOOPBACK, COOKED, COOKED_V2, RADIOTAP = 1, 101, 0, 113, 276, 127
START = 1_700_000_000
ACCESS_POINT, PHONE, LAPTOP = (bytes([2, 0, 0, 0, 0, n]) for n in (1, 2, 3))
SNAP = b"\xaa\xaa\x03\0\0\0"


def ip(protocol, body, source="10.0.0.1", target="10.0.0.2", ident=0, fragment=0):
    source, target = ipaddress.ip_address(source), ipaddress.ip_address(target)
    if source.version == 6:
        head = struct.pack("!IHBB", 6 << 28, len(body), protocol, 64)
    else:
        head = struct.pack("!BBHHHBBH", 0x45, 0, 20 + len(body), ident & 0xffff, fragment, 64,
                           protocol, 0)
    return head + source.packed + target.packed + body


def udp_header(payload, ports):
    return struct.pack("!HHHH", *ports, 8 + len(payload), 0) + payload


def udp(payload=b"tic", ports=(4000, 5000), **addresses):
    return ip(17, udp_header(payload, ports), **addresses)


def ethertype(packet):
    return b"\x86\xdd" if packet[0] >> 4 == 6 else b"\x08\x00"


def ethernet(packet, tags=()):
    return PHONE + LAPTOP + b"".join(struct.pack("!HH", tag, 7) for tag in tags) \
        + ethertype(packet) + packet


def cooked(packet):
    return struct.pack("!HHH8s", 0, 1, 6, PHONE) + ethertype(packet) + packet


def cooked_v2(packet):
    return ethertype(packet) + struct.pack("!HIHBB8s", 0, 2, 1, 0, 6, PHONE) + packet


def radiotap(frame, flags=0):
    """With a second presence word, so that the clock and the flags must be aligned past it."""
    fields = struct.pack("<III", 0x80000003, 0, 0) + struct.pack("<QB", 2**64 - 1, flags)
    return struct.pack("<HH", 0, 4 + len(fields)) + fields + frame + b"FCS!" * (flags >> 4 & 1)


def wifi_data(body, sequence, flags=2, qos=0, padded=False):
    """`flags`: 1 to the access point, 2 from it, 8 a retry, 0x40 encrypted, 0x80 HT control."""
    ends = ACCESS_POINT + LAPTOP + PHONE if flags & 1 else PHONE + ACCESS_POINT + LAPTOP
    head = bytes([0x88, flags, 0, 0]) + ends + struct.pack("<HH", sequence % 4096 << 4, qos)
    return head + bytes(4 * (flags >> 7)) + bytes(2 * padded) + body


def llc(packet):
    return SNAP + ethertype(packet) + packet


def a_msdu(packets):
    parts = [PHONE + LAPTOP + struct.pack("!H", len(llc(p))) + llc(p) for p in packets]
    return b"".join(part + bytes(-len(part) % 4) for part in parts[:-1]) + parts[-1]


def beacon(interval_tu=100, dtim=3, ssid=b"home"):
    return (b"\x80\0\0\0" + b"\xff" * 6 + ACCESS_POINT * 2 + bytes(10)
            + struct.pack("<HH", interval_tu, 1) + bytes([0, len(ssid)]) + ssid
            + bytes([5, 4, 0, dtim, 0, 0]))


def pcap(packets, link=ETHERNET, order="<", nano=False, snap=65535):
    """`packets` are (seconds, bytes)."""
    ticks = 10**9 if nano else 10**6
    parts = [struct.pack(order + "IHHIIII", 0xa1b23c4d if nano else 0xa1b2c3d4, 2, 4, 0, 0, snap,
                         link)]
    for at, data in packets:
        stamp = divmod(START * ticks + round(at * ticks), ticks)
        parts.append(struct.pack(order + "IIII", *stamp, len(data[:snap]), len(data)) + data[:snap])
    return b"".join(parts)


class Pcapng:
    def __init__(self, order="<"):
        self.bytes = b""
        self.section(order)

    def block(self, kind, layout, *values, tail=b""):
        body = struct.pack(self.order + layout, *values) + tail + bytes(-len(tail) % 4)
        length = struct.pack(self.order + "I", 12 + len(body))
        self.bytes += struct.pack(self.order + "I", kind) + length + body + length
        return self

    def section(self, order):
        self.order = order
        return self.block(0x0a0d0d0a, "IHHq", 0x1a2b3c4d, 1, 0, -1)

    def interface(self, link, resolution=6, offset=0, snap=0):
        return self.block(1, "HHI HHB3x HHq I", link, 0, snap, 9, 1, resolution, 14, 8, offset, 0)

    def packet(self, interface, ticks, data):
        return self.block(6, "IIIII", interface, *divmod(ticks, 2**32), len(data), len(data),
                          tail=data)

    def old_packet(self, interface, ticks, data):
        return self.block(2, "HHIIII", interface, 0, *divmod(ticks, 2**32), len(data), len(data),
                          tail=data)

    def simple_packet(self, data):
        return self.block(3, "I", len(data), tail=data)


def doom_game(tics, port=2342, period=1 / 35, first=0, lose=lambda tic: False):
    """One client and its host, as (seconds, frame). From tic 0 it starts with the handshake."""
    def up(payload):
        return ethernet(udp(payload, (40000, port), source="10.0.0.2", target="10.0.0.1"))

    packets = [(0, up(b"\0\0\x56\xab\xe1\x8cChocolate Doom 3.0.0\0"))] * (first == 0)
    for tic in range(first, first + tics):
        at, low = 0.1 + (tic - first) * period, bytes([tic % 256])
        packets.append((at, up(b"\0\6" + low + low + b"\1\0\0\1\x19")))
        if not lose(tic):
            packets.append((at + 0.001, ethernet(udp(b"\0\6" + low + b"\1\0\0\1\4\x10\0",
                                                     (port, 40000)))))
    return packets
