#include "bench/media/link/congestion.h"

#include <math.h>

#include "bench/core/frame.h"

enum {
    FULL_FRAME_BYTES = 1514,
    CODEL_MEMORY_INTERVALS = 16,
    IPV4_CHECKSUM_OFFSET = 10,
    IPV4_ECN_BITS = 0x03, /* in the header's second byte */
    IPV6_ECN_BITS = 0x30,
};

static bool queue_stands(struct codel *codel, const struct queue_rules *rules, int64_t now_ns,
                         int64_t waited_ns, size_t backlog_bytes)
{
    if (waited_ns < rules->target_ns || backlog_bytes <= FULL_FRAME_BYTES)
        codel->standing_at_ns = 0;
    else if (!codel->standing_at_ns)
        codel->standing_at_ns = now_ns + rules->interval_ns;
    return codel->standing_at_ns && now_ns >= codel->standing_at_ns;
}

bool codel_drops(struct codel *codel, const struct queue_rules *rules, int64_t now_ns,
                 int64_t waited_ns, size_t backlog_bytes)
{
    bool was_dropping = codel->dropping;
    codel->dropping = queue_stands(codel, rules, now_ns, waited_ns, backlog_bytes);
    if (!codel->dropping || (was_dropping && now_ns < codel->next_drop_ns))
        return false;

    if (was_dropping) {
        codel->count++;
    } else {
        /* Soon after the last spell, take up the pace that ended it. */
        uint32_t dropped = codel->count - codel->count_at_start;
        bool soon = now_ns - codel->next_drop_ns < CODEL_MEMORY_INTERVALS * rules->interval_ns;
        codel->count = codel->count_at_start = soon && dropped > 1 ? dropped : 1;
        codel->next_drop_ns = now_ns;
    }
    codel->next_drop_ns += llround((double)rules->interval_ns / sqrt(codel->count));
    return true;
}

bool ecn_mark(struct packet *packet)
{
    uint8_t *ip = packet->frame + ETHERNET_HEADER_BYTES;
    bool version_4 = ip[0] >> 4 == 4;
    uint8_t bits = version_4 ? IPV4_ECN_BITS : IPV6_ECN_BITS;
    if (!(ip[1] & bits))
        return false;

    uint16_t before = read_be16(ip);
    ip[1] |= bits;
    if (version_4) {
        /* RFC 1624, equation 3. */
        uint32_t sum = (uint16_t)~read_be16(ip + IPV4_CHECKSUM_OFFSET);
        sum += (uint32_t)(uint16_t)~before + read_be16(ip);
        sum = (sum & 0xffff) + (sum >> 16);
        write_be16(ip + IPV4_CHECKSUM_OFFSET, ~(sum + (sum >> 16)));
    }
    return true;
}
