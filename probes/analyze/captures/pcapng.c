/*
 * A block is u32 type, u32 length, a body padded to four bytes, and the length again.
 *   section header   u32 byte-order magic, u16 major, u16 minor, u64 section length
 *   interface        u16 link type, u16 reserved, u32 snap length, options
 *   enhanced packet  u32 interface, u32 time high, u32 time low, u32 size, u32 wire size, bytes
 *   old packet       the same, but a u16 interface and u16 drops come first
 *   simple packet    u32 wire size, bytes
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "bench/core/frame.h"
#include "bench/core/memory.h"
#include "probes/analyze/captures/capture.h"

enum {
    BLOCK_INTERFACE = 1,
    BLOCK_OLD_PACKET = 2,
    BLOCK_SIMPLE_PACKET = 3,
    BLOCK_ENHANCED_PACKET = 6,
    BLOCK_SECTION = 0x0a0d0d0a,
    BYTE_ORDER_MAGIC = 0x1a2b3c4d,
    OPTION_RESOLUTION = 9,
    OPTION_OFFSET = 14,
    FRAMING_BYTES = 12,
    LARGEST_BLOCK_BYTES = 16 << 20,
    MOST_INTERFACES = 65536,
};

struct pcapng_interface {
    uint32_t link_type, snap_length;
    uint64_t ticks_per_s;
    int64_t tick_ns; /* 0 unless it is a whole number */
    int64_t offset_s;
};

struct reader {
    bool big_endian;
    struct pcapng_interface *interfaces; /* of this section */
    size_t interface_count, interface_capacity;
    uint32_t earlier_interfaces;
    struct captured_packet packet; /* of the latest block, if that held one */
};

static uint16_t read16(const struct reader *reader, const uint8_t *bytes)
{
    return reader->big_endian ? read_be16(bytes) : read_le16(bytes);
}

static uint32_t read32(const struct reader *reader, const uint8_t *bytes)
{
    return reader->big_endian ? __builtin_bswap32(read_le32(bytes)) : read_le32(bytes);
}

static uint64_t read64(const struct reader *reader, const uint8_t *bytes)
{
    uint64_t first = read32(reader, bytes), second = read32(reader, bytes + 4);
    return reader->big_endian ? first << 32 | second : second << 32 | first;
}

static bool read_section(struct reader *reader, const uint8_t *body, size_t size,
                         struct error *error)
{
    if (size < 16)
        return fail(error, "a section header is too short");
    if (read16(reader, body + 4) != 1)
        return fail(error, "a section has version %u, not 1", read16(reader, body + 4));
    reader->earlier_interfaces += (uint32_t)reader->interface_count;
    reader->interface_count = 0;
    return true;
}

/* The top bit chooses a power of two instead of ten. */
static bool set_resolution(struct pcapng_interface *interface, uint8_t code, struct error *error)
{
    unsigned base = code & 0x80 ? 2 : 10, power = code & 0x7fU;
    if (power > (base == 2 ? 63 : 19))
        return fail(error, "an interface's clock ticks %u^%u times a second", base, power);
    for (interface->ticks_per_s = 1; power > 0; power--)
        interface->ticks_per_s *= base;
    return true;
}

static bool read_interface(struct reader *reader, const uint8_t *body, size_t size,
                           struct error *error)
{
    if (size < 8)
        return fail(error, "an interface's description is too short");
    if (reader->interface_count == MOST_INTERFACES)
        return fail(error, "a section has over %d interfaces", MOST_INTERFACES);
    struct pcapng_interface interface = { .link_type = read16(reader, body),
                                          .snap_length = read32(reader, body + 4),
                                          .ticks_per_s = 1000000 };
    for (size_t at = 8; at + 4 <= size && read16(reader, body + at) != 0;) {
        size_t code = read16(reader, body + at), length = read16(reader, body + at + 2);
        at += 4;
        if (length > size - at)
            return fail(error, "an interface's option runs past its block");
        if (code == OPTION_RESOLUTION && length >= 1 &&
            !set_resolution(&interface, body[at], error))
            return false;
        if (code == OPTION_OFFSET && length >= 8)
            interface.offset_s = (int64_t)read64(reader, body + at);
        at += (length + 3) / 4 * 4;
    }
    if (NS_PER_S % interface.ticks_per_s == 0)
        interface.tick_ns = (int64_t)(NS_PER_S / interface.ticks_per_s);
    interface.offset_s = time_max(-LATEST_STAMP_S, time_min(interface.offset_s, LATEST_STAMP_S));
    reader->interfaces = grow(reader->interfaces, &reader->interface_capacity,
                              reader->interface_count + 1, sizeof interface);
    reader->interfaces[reader->interface_count++] = interface;
    return true;
}

static int64_t stamp_of(const struct pcapng_interface *interface, uint64_t ticks)
{
    uint64_t whole = ticks / interface->ticks_per_s, part = ticks % interface->ticks_per_s;
    int64_t seconds = whole < 2 * LATEST_STAMP_S ? (int64_t)whole : 2 * LATEST_STAMP_S;
    seconds = time_max(0, time_min(seconds + interface->offset_s, LATEST_STAMP_S));
    if (interface->tick_ns)
        return seconds * NS_PER_S + (int64_t)part * interface->tick_ns;
    return seconds * NS_PER_S + llround((double)part * (1e9 / (double)interface->ticks_per_s));
}

static bool read_packet(struct reader *reader, uint32_t type, const uint8_t *body, size_t size,
                        struct error *error)
{
    size_t header = type == BLOCK_SIMPLE_PACKET ? 4 : 20;
    if (size < header)
        return fail(error, "a packet block is too short");
    uint32_t index = type == BLOCK_SIMPLE_PACKET ? 0
                     : type == BLOCK_OLD_PACKET  ? read16(reader, body)
                                                 : read32(reader, body);
    if (!reader->interfaces || index >= reader->interface_count)
        return fail(error, "a packet is from interface %u, which was never described", index);
    const struct pcapng_interface *interface = &reader->interfaces[index];
    struct captured_packet packet = { .stamp_ns = TIME_UNKNOWN,
                                      .interface = reader->earlier_interfaces + index,
                                      .link_type = interface->link_type,
                                      .bytes = body + header,
                                      .wire_size = read32(reader, body + header - 4) };
    if (type == BLOCK_SIMPLE_PACKET) {
        packet.size = packet.wire_size < size - header ? packet.wire_size : size - header;
        if (interface->snap_length && packet.size > interface->snap_length)
            packet.size = interface->snap_length;
    } else {
        packet.stamp_ns = stamp_of(interface, (uint64_t)read32(reader, body + 4) << 32 |
                                                  read32(reader, body + 8));
        packet.size = read32(reader, body + 12);
        if (packet.size > size - header)
            return fail(error, "a packet of %zu bytes does not fit in its block", packet.size);
    }
    reader->packet = packet;
    return true;
}

/* Reads the block at the head of the stream, and sets its length; 0 if the file ends inside it. */
static bool read_block(struct reader *reader, struct source *source, size_t *length,
                       struct error *error)
{
    const uint8_t *block;
    *length = 0;
    if (source_peek(source, FRAMING_BYTES, &block) < FRAMING_BYTES)
        return true;
    uint32_t type = read32(reader, block);
    if (type == BLOCK_SECTION) {
        reader->big_endian = read_le32(block + 8) != BYTE_ORDER_MAGIC;
        if (read32(reader, block + 8) != BYTE_ORDER_MAGIC)
            return fail(error, "a section header lacks its byte-order mark");
    }
    size_t size = read32(reader, block + 4);
    if (size < FRAMING_BYTES || size % 4 != 0 || size > LARGEST_BLOCK_BYTES)
        return fail(error, "a block claims to be %zu bytes long", size);
    if (source_peek(source, size, &block) < size)
        return true;
    if (read32(reader, block + size - 4) != size)
        return fail(error, "a block's two lengths differ");

    *length = size;
    switch (type) {
    case BLOCK_SECTION:
        return read_section(reader, block + 8, size - FRAMING_BYTES, error);
    case BLOCK_INTERFACE:
        return read_interface(reader, block + 8, size - FRAMING_BYTES, error);
    case BLOCK_OLD_PACKET:
    case BLOCK_SIMPLE_PACKET:
    case BLOCK_ENHANCED_PACKET:
        return read_packet(reader, type, block + 8, size - FRAMING_BYTES, error);
    default:
        return true;
    }
}

bool pcapng_read(struct source *source, struct capture_sink *sink, struct error *error)
{
    struct reader reader = { 0 };
    const uint8_t *next;
    bool sound = true;
    while (sound && !sink->cut_off && source_peek(source, 1, &next) > 0) {
        size_t length;
        reader.packet.bytes = NULL;
        if (!read_block(&reader, source, &length, error))
            sound = fail_at(error, "the capture is damaged at byte %" PRIu64, source->offset);
        else if (length == 0 && source->offset == 0)
            sound = fail(error, "the capture is cut off inside its header");
        else if (reader.packet.bytes)
            sound = sink->take(sink, &reader.packet, error);
        sink->cut_off = sound && length == 0;
        source_skip(source, length);
    }
    free(reader.interfaces);
    return sound;
}
