#include "bench/core/frame.h"

#include <string.h>

enum {
    ETHERTYPE_IPV4 = 0x0800,
    ETHERTYPE_ARP = 0x0806,
    ETHERTYPE_IPV6 = 0x86dd,
    PROTOCOL_IGMP = 2,
    IPV6_HOP_OPTIONS = 0,
    IPV6_ROUTING = 43,
    IPV6_FRAGMENT = 44,
    IPV6_AUTHENTICATION = 51,
    IPV6_TARGET_OPTIONS = 60,
    HOP_LIMIT = 64,
};

/* The Internet checksum (RFC 1071), in two steps. */
static uint32_t add_words(uint32_t sum, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i + 1 < size; i += 2)
        sum += read_be16(bytes + i);
    /* Not `?:`, with which gcc 14.2 reads the byte even when there is none. */
    if (size % 2)
        sum += (uint32_t)(bytes[size - 1] << 8);
    return sum;
}

static uint16_t fold_sum(uint32_t sum)
{
    sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t) ~(sum + (sum >> 16));
}

uint16_t internet_checksum(uint32_t sum, const uint8_t *bytes, size_t size)
{
    return fold_sum(add_words(sum, bytes, size));
}

static void seal_ipv4(uint8_t *ip, size_t size)
{
    write_be16(ip + 2, size);
    write_be16(ip + 10, 0);
    write_be16(ip + 10, fold_sum(add_words(0, ip, (ip[0] & 15U) * 4U)));
}

static void start_ipv4(uint8_t *frame)
{
    /* "Don't fragment" is set, which makes an identification of 0 proper. */
    static const uint8_t start[] = { 0x45, 0, 0, 0, 0, 0, 0x40, 0, HOP_LIMIT, PROTOCOL_UDP };
    write_be16(frame + 12, ETHERTYPE_IPV4);
    memcpy(frame + ETHERNET_HEADER_BYTES, start, sizeof start);
}

static void write_udp(uint8_t *udp, uint16_t source_port, uint16_t target_port,
                      const uint8_t *payload, size_t payload_size)
{
    write_be16(udp, source_port);
    write_be16(udp + 2, target_port);
    write_be16(udp + 4, 8 + payload_size);
    write_be16(udp + 6, 0);
    if (payload_size)
        memcpy(udp + 8, payload, payload_size);
}

size_t frame_build_plain_udp(uint8_t *frame, uint32_t subnet, uint32_t from, uint32_t to,
                             uint16_t port, const uint8_t *payload, size_t payload_size)
{
    uint8_t *ip = frame + ETHERNET_HEADER_BYTES;
    uint32_t source = address_ipv4_number(from, subnet), target = address_ipv4_number(to, subnet);
    address_mac(to, subnet, frame);
    address_mac(from, subnet, frame + 6);
    start_ipv4(frame);
    /* Summed from its parts: reading back bytes that have only just been written is slow. */
    write_be32(ip + 12, source);
    write_be32(ip + 16, target);
    uint32_t fixed_words = 0x4500 + 0x4000 + (HOP_LIMIT << 8 | PROTOCOL_UDP);
    uint32_t sum = fixed_words + 28 + (uint32_t)payload_size + (source >> 16) + (source & 0xffff) +
                   (target >> 16) + (target & 0xffff);
    write_be16(ip + 2, 28 + payload_size);
    write_be16(ip + 10, fold_sum(sum));
    write_udp(ip + 20, port, port, payload, payload_size);
    return UDP4_HEADER_BYTES + payload_size;
}

size_t frame_build_udp(uint8_t *frame, const struct udp_ends *ends, const uint8_t *payload,
                       size_t payload_size)
{
    uint8_t *ip = frame + ETHERNET_HEADER_BYTES;
    size_t headers = ends->version == 4 ? UDP4_HEADER_BYTES : UDP6_HEADER_BYTES;
    memcpy(frame, ends->target_mac, 6);
    memcpy(frame + 6, ends->source_mac, 6);
    if (ends->version == 4) {
        start_ipv4(frame);
        memcpy(ip + 12, ends->source, 4);
        memcpy(ip + 16, ends->target, 4);
    } else {
        write_be16(frame + 12, ETHERTYPE_IPV6);
        memcpy(ip, (uint8_t[]){ 0x60, 0, 0, 0, 0, 0, PROTOCOL_UDP, HOP_LIMIT }, 8);
        memcpy(ip + 8, ends->source, 16);
        memcpy(ip + 24, ends->target, 16);
    }
    write_udp(frame + headers - 8, ends->source_port, ends->target_port, payload, payload_size);
    frame_repair(frame, headers + payload_size);
    return headers + payload_size;
}

void frame_repair(uint8_t *frame, size_t size)
{
    uint8_t *ip = frame + ETHERNET_HEADER_BYTES;
    size_t ip_size = size - ETHERNET_HEADER_BYTES;
    if (ip[0] >> 4 == 4)
        seal_ipv4(ip, ip_size);
    else
        write_be16(ip + 4, ip_size - 40);

    struct ip_view view;
    if (!frame_parse(frame, size, &view) || !view.transport ||
        (view.protocol != PROTOCOL_UDP && view.protocol != PROTOCOL_TCP))
        return;
    uint8_t *transport = frame + (view.transport - frame);
    size_t length = size - (size_t)(transport - frame);
    uint8_t *checksum = transport + (view.protocol == PROTOCOL_UDP ? 6 : 16);
    if (view.protocol == PROTOCOL_UDP)
        write_be16(transport + 4, length);
    write_be16(checksum, 0);
    /* The two addresses lie side by side. */
    uint32_t sum =
        add_words(view.protocol + (uint32_t)length, view.source, view.version == 4 ? 8 : 32);
    uint16_t folded = fold_sum(add_words(sum, transport, length));
    write_be16(checksum, folded || view.protocol == PROTOCOL_TCP ? folded : 0xffff);
}

/* These two return the length of the IP headers, or 0, and set the length that they declare. */
static size_t parse_ipv4(const uint8_t *ip, size_t size, struct ip_view *view, size_t *declared)
{
    size_t header = (ip[0] & 15U) * 4U;
    if (header < 20 || size < header)
        return 0;
    /* Segmentation offload leaves a length of 0 in captures. */
    *declared = read_be16(ip + 2) ? read_be16(ip + 2) : size;
    view->protocol = ip[9];
    view->source = ip + 12;
    view->target = ip + 16;
    view->fragment = (read_be16(ip + 6) & 0x3fff) != 0;
    view->later_fragment = (read_be16(ip + 6) & 0x1fff) != 0;
    return header;
}

static size_t parse_ipv6(const uint8_t *ip, size_t size, struct ip_view *view, size_t *declared)
{
    size_t header = 40;
    if (size < header)
        return 0;
    *declared = read_be16(ip + 4) ? header + read_be16(ip + 4) : size;
    view->protocol = ip[6];
    view->source = ip + 8;
    view->target = ip + 24;
    while (!view->later_fragment) {
        uint8_t kind = view->protocol;
        if (kind != IPV6_HOP_OPTIONS && kind != IPV6_ROUTING && kind != IPV6_FRAGMENT &&
            kind != IPV6_AUTHENTICATION && kind != IPV6_TARGET_OPTIONS)
            break;
        if (size < header + 8)
            return 0;
        const uint8_t *extension = ip + header;
        view->protocol = extension[0];
        if (kind == IPV6_FRAGMENT) {
            view->fragment = (read_be16(extension + 2) & 0xfff9) != 0;
            view->later_fragment = (read_be16(extension + 2) & 0xfff8) != 0;
            header += 8;
        } else {
            header +=
                kind == IPV6_AUTHENTICATION ? (extension[1] + 2U) * 4U : (extension[1] + 1U) * 8U;
        }
    }
    return size < header ? 0 : header;
}

/* 0 if the protocol is another, or its header is not all there. */
static size_t transport_header_size(uint8_t protocol, const uint8_t *header, size_t present)
{
    size_t size = 0;
    if (protocol == PROTOCOL_UDP || protocol == PROTOCOL_ICMP || protocol == PROTOCOL_ICMP6)
        size = 8;
    else if (protocol == PROTOCOL_TCP && present >= 20 && header[12] >> 4 >= 5)
        size = (size_t)(header[12] >> 4) * 4;
    return size <= present ? size : 0;
}

bool ip_parse(const uint8_t *packet, size_t size, struct ip_view *view)
{
    *view = (struct ip_view){ .version = size ? packet[0] >> 4 : 0 };
    size_t declared = 0, header = 0;
    if (view->version == 4)
        header = parse_ipv4(packet, size, view, &declared);
    else if (view->version == 6)
        header = parse_ipv6(packet, size, view, &declared);
    if (!header || declared < header)
        return false;

    size_t present = size < declared ? size : declared;
    const uint8_t *next = packet + header;
    size_t transport =
        view->later_fragment ? 0 : transport_header_size(view->protocol, next, present - header);
    if (transport) {
        view->transport = next;
        if (view->protocol == PROTOCOL_UDP || view->protocol == PROTOCOL_TCP) {
            view->source_port = read_be16(next);
            view->target_port = read_be16(next + 2);
        }
    }
    view->payload = next + transport;
    view->payload_size = declared - header - transport;
    view->payload_present = present - header - transport;
    return true;
}

bool frame_parse(const uint8_t *frame, size_t size, struct ip_view *view)
{
    if (size < ETHERNET_HEADER_BYTES)
        return false;
    uint16_t type = read_be16(frame + 12);
    return (type == ETHERTYPE_IPV4 || type == ETHERTYPE_IPV6) &&
           ip_parse(frame + ETHERNET_HEADER_BYTES, size - ETHERNET_HEADER_BYTES, view);
}

bool ip_is_housekeeping(const struct ip_view *view)
{
    if (view->protocol != PROTOCOL_ICMP6 || !view->transport)
        return view->protocol == PROTOCOL_IGMP;
    /* Multicast listener messages are 130 to 132 and 143; neighbour discovery is 133 to 137. */
    uint8_t type = view->transport[0];
    return (type >= 130 && type <= 137) || type == 143;
}

bool frame_is_housekeeping(const uint8_t *frame, size_t size)
{
    struct ip_view view;
    if (frame_parse(frame, size, &view))
        return ip_is_housekeeping(&view);
    return size >= ETHERNET_HEADER_BYTES && read_be16(frame + 12) == ETHERTYPE_ARP;
}
