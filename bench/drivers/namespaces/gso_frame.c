#include "bench/drivers/namespaces/gso_frame.h"

#include <linux/if_ether.h>
#include <string.h>

#include "bench/core/frame.h"

/* Offsets in a frame. */
enum {
    FRAME_TYPE = 12,
    IPV4_VERSION_AND_SIZE = 14,
    IPV4_LENGTH = 16,
    IPV4_ID = 18,
    IPV4_FRAGMENT = 20,
    IPV4_PROTOCOL = 23,
    IPV4_CHECKSUM = 24,
    IPV4_ADDRESSES = 26,
    IPV6_LENGTH = 18,
    IPV6_PROTOCOL = 20,
    IPV6_ADDRESSES = 22,
};
enum { UDP_LENGTH = 4, UDP_CHECKSUM = 6, UDP_BYTES = 8 };
enum { COPIED_FRAME_BYTES = 7000 /* with the kernel's own data, two pages */ };
enum { NO_OPTIONS = 0x45, FRAGMENT_BITS = 0x3fff, CUT_AS_UDP = 5 /* from Linux 6.2 */ };

/* 0 unless it is a whole unicast datagram with plain headers, a payload and no padding. */
static size_t udp_header_size(const uint8_t *frame, size_t size)
{
    size_t header_size = 0;
    if (size <= UDP4_HEADER_BYTES || frame[0] & 1)
        return 0;
    if (read_be16(frame + FRAME_TYPE) == ETH_P_IP && frame[IPV4_VERSION_AND_SIZE] == NO_OPTIONS &&
        frame[IPV4_PROTOCOL] == PROTOCOL_UDP && !(read_be16(frame + IPV4_FRAGMENT) & FRAGMENT_BITS))
        header_size = UDP4_HEADER_BYTES;
    else if (read_be16(frame + FRAME_TYPE) == ETH_P_IPV6 && frame[IPV6_PROTOCOL] == PROTOCOL_UDP)
        header_size = UDP6_HEADER_BYTES;
    if (header_size == 0 || size <= header_size)
        return 0;
    size_t udp = header_size - UDP_BYTES;
    return read_be16(frame + udp + UDP_LENGTH) == size - udp ? header_size : 0;
}

void gso_frame_begin(struct gso_frame *gso, uint8_t *space, const uint8_t *frame, size_t size,
                     bool sound)
{
    memcpy(space, frame, size);
    *gso = (struct gso_frame){ space, size, size, sound ? udp_header_size(frame, size) : 0, 1 };
}

static bool same_between(const uint8_t *one, const uint8_t *other, size_t from, size_t to)
{
    return memcmp(one + from, other + from, to - from) == 0;
}

/* All but the checksums, and IPv4's datagram number. */
static bool same_headers(const struct gso_frame *gso, const uint8_t *frame)
{
    size_t end = gso->header_size - UDP_BYTES + UDP_CHECKSUM;
    if (gso->header_size == UDP6_HEADER_BYTES)
        return same_between(gso->frame, frame, 0, end);
    return same_between(gso->frame, frame, 0, IPV4_ID) &&
           same_between(gso->frame, frame, IPV4_FRAGMENT, IPV4_CHECKSUM) &&
           same_between(gso->frame, frame, IPV4_ADDRESSES, end);
}

bool gso_frame_join(struct gso_frame *gso, const uint8_t *frame, size_t size)
{
    size_t payload_size = size - gso->header_size;
    if (gso->header_size == 0 || size != gso->first_size || gso->count == GSO_DATAGRAMS ||
        gso->size + payload_size > GSO_BYTES || !same_headers(gso, frame))
        return false;
    memcpy(gso->frame + gso->size, frame + gso->header_size, payload_size);
    gso->size += payload_size;
    gso->count++;
    return true;
}

struct virtio_net_hdr gso_frame_finish(struct gso_frame *gso)
{
    if (gso->count == 1)
        return (struct virtio_net_hdr){ 0 };
    uint8_t *frame = gso->frame;
    size_t udp = gso->header_size - UDP_BYTES, udp_length = gso->size - udp;
    bool ipv4 = gso->header_size == UDP4_HEADER_BYTES;
    if (ipv4) {
        write_be16(frame + IPV4_LENGTH, gso->size - ETH_HLEN);
        write_be16(frame + IPV4_CHECKSUM, 0);
        write_be16(frame + IPV4_CHECKSUM, internet_checksum(0, frame + ETH_HLEN, udp - ETH_HLEN));
    } else {
        write_be16(frame + IPV6_LENGTH, udp_length);
    }
    /* The kernel finishes each checksum, starting from the pseudo-header's sum. */
    write_be16(frame + udp + UDP_LENGTH, udp_length);
    size_t addresses = ipv4 ? IPV4_ADDRESSES : IPV6_ADDRESSES;
    uint16_t pseudo_header =
        internet_checksum(PROTOCOL_UDP + (uint32_t)udp_length, frame + addresses, udp - addresses);
    write_be16(frame + udp + UDP_CHECKSUM, UINT16_MAX - pseudo_header);
    /* Out of a frame's head, the kernel copies each datagram; the rest it shares by reference. For
     * small ones a copy is cheaper than a count of references that two cores contend for. */
    size_t head_size = gso->size <= COPIED_FRAME_BYTES ? gso->size : gso->header_size;
    return (struct virtio_net_hdr){ .flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
                                    .gso_type = CUT_AS_UDP,
                                    .hdr_len = (uint16_t)head_size,
                                    .gso_size = (uint16_t)(gso->first_size - gso->header_size),
                                    .csum_start = (uint16_t)udp,
                                    .csum_offset = UDP_CHECKSUM };
}
