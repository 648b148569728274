#include "bench/network/tcp/segment.h"

#include <string.h>

/*
 *  0  source port, target port        12  header words (4 bits), flags, window
 *  4  sequence                        16  checksum, urgent pointer
 *  8  acknowledged                    20  options: a kind, a length, a value
 */
enum { FIXED_BYTES = 20, MOST_OPTION_BYTES = 40, MOST_SCALE = 14 };
enum { END = 0, PAD = 1, MSS = 2, SCALE = 3, SACK_PERMITTED = 4, SACK = 5, STAMPS = 8 };

static uint8_t *add_word(uint8_t *at, uint32_t value)
{
    write_be16(at, value >> 16);
    write_be16(at + 2, value);
    return at + 4;
}

static uint8_t *add_bytes(uint8_t *at, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return add_word(at, a << 24 | b << 16 | c << 8 | d);
}

struct udp_ends segment_ends_reversed(const struct udp_ends *ends)
{
    struct udp_ends back = { .version = ends->version,
                             .source_port = ends->target_port,
                             .target_port = ends->source_port };
    memcpy(back.source_mac, ends->target_mac, sizeof back.source_mac);
    memcpy(back.target_mac, ends->source_mac, sizeof back.target_mac);
    memcpy(back.source, ends->target, sizeof back.source);
    memcpy(back.target, ends->source, sizeof back.target);
    return back;
}

static uint8_t *add_options(uint8_t *start, const struct tcp_segment *segment)
{
    uint8_t *at = start;
    bool permits = segment->permits_sack;
    if (segment->mss)
        at = add_bytes(at, MSS, 4, segment->mss >> 8U, segment->mss & 0xffU);
    if (segment->has_stamps) {
        at = add_bytes(at, permits ? SACK_PERMITTED : PAD, permits ? 2 : PAD, STAMPS, 10);
        at = add_word(add_word(at, segment->stamp), segment->echoed_stamp);
    } else if (permits) {
        at = add_bytes(at, PAD, PAD, SACK_PERMITTED, 2);
    }
    if (segment->has_scale)
        at = add_bytes(at, PAD, SCALE, 3, segment->scale);

    uint32_t room = (uint32_t)(MOST_OPTION_BYTES - 4 - (at - start)) / 8;
    uint32_t count = segment->sack_count < room ? segment->sack_count : room;
    if (count > 0)
        at = add_bytes(at, PAD, PAD, SACK, 2 + 8 * count);
    for (uint32_t i = 0; i < count; i++)
        at = add_word(add_word(at, segment->sacks[i].start), segment->sacks[i].end);
    return at;
}

size_t segment_build(uint8_t *frame, const struct tcp_segment *segment)
{
    /* An empty datagram has the same headers, up to and including the ports. */
    uint8_t *header = frame + frame_build_udp(frame, &segment->ends, NULL, 0) - 8;
    frame[ETHERNET_HEADER_BYTES + (segment->ends.version == 4 ? 9 : 6)] = PROTOCOL_TCP;
    uint8_t *payload = add_options(header + FIXED_BYTES, segment);
    add_word(add_word(header + 4, segment->sequence), segment->acknowledged);
    header[12] = (uint8_t)((payload - header) / 4 << 4);
    header[13] = segment->flags;
    write_be16(header + 14, segment->window);
    add_word(header + 16, 0);
    if (segment->size)
        memcpy(payload, segment->payload, segment->size);
    size_t size = (size_t)(payload - frame) + segment->size;
    frame_repair(frame, size);
    return size;
}

static void read_option(uint8_t kind, const uint8_t *value, size_t size,
                        struct tcp_segment *segment)
{
    if (kind == MSS && size == 2) {
        segment->mss = read_be16(value);
    } else if (kind == SCALE && size == 1) {
        segment->has_scale = true;
        segment->scale = value[0] < MOST_SCALE ? value[0] : MOST_SCALE;
    } else if (kind == SACK_PERMITTED && size == 0) {
        segment->permits_sack = true;
    } else if (kind == STAMPS && size == 8) {
        segment->has_stamps = true;
        segment->stamp = read_be32(value);
        segment->echoed_stamp = read_be32(value + 4);
    } else if (kind == SACK && size % 8 == 0) {
        for (; size > 0 && segment->sack_count < SEGMENT_MOST_SACKS; size -= 8, value += 8)
            segment->sacks[segment->sack_count++] =
                (struct sack_block){ read_be32(value), read_be32(value + 4) };
    }
}

/* A malformed option ends the list, and the segment still counts. */
static void read_options(const uint8_t *at, const uint8_t *end, struct tcp_segment *segment)
{
    while (at < end && *at != END) {
        if (*at == PAD) {
            at++;
            continue;
        }
        if (end - at < 2 || at[1] < 2 || at[1] > end - at)
            return;
        read_option(at[0], at + 2, at[1] - 2U, segment);
        at += at[1];
    }
}

bool segment_read(const struct ip_view *view, struct tcp_segment *segment)
{
    const uint8_t *header = view->transport;
    if (view->protocol != PROTOCOL_TCP || !header || view->fragment)
        return false;
    *segment = (struct tcp_segment){ .ends = { .version = view->version,
                                               .source_port = view->source_port,
                                               .target_port = view->target_port },
                                     .sequence = read_be32(header + 4),
                                     .acknowledged = read_be32(header + 8),
                                     .flags = header[13],
                                     .window = read_be16(header + 14),
                                     .payload = view->payload,
                                     .size = view->payload_size };
    memcpy(segment->ends.source, view->source, view->version == 4 ? 4 : 16);
    memcpy(segment->ends.target, view->target, view->version == 4 ? 4 : 16);
    read_options(header + FIXED_BYTES, view->payload, segment);
    return true;
}

static bool checksums_hold(const struct ip_view *view, const uint8_t *ip)
{
    if (view->version == 4 && internet_checksum(0, ip, (ip[0] & 15U) * 4U) != 0)
        return false;
    size_t length = (size_t)(view->payload - view->transport) + view->payload_size;
    /* The two addresses lie side by side. */
    uint16_t pseudo_header = (uint16_t)~internet_checksum(
        PROTOCOL_TCP + (uint32_t)length, view->source, view->version == 4 ? 8 : 32);
    return internet_checksum(pseudo_header, view->transport, length) == 0;
}

bool segment_parse(const uint8_t *frame, size_t size, struct tcp_segment *segment)
{
    struct ip_view view;
    if (!frame_parse(frame, size, &view) || !segment_read(&view, segment) ||
        view.payload_present != view.payload_size ||
        !checksums_hold(&view, frame + ETHERNET_HEADER_BYTES))
        return false;
    memcpy(segment->ends.target_mac, frame, sizeof segment->ends.target_mac);
    memcpy(segment->ends.source_mac, frame + 6, sizeof segment->ends.source_mac);
    return true;
}
