#include "probes/analyze/captures/copies.h"

#include "bench/core/hash_map.h"
#include "bench/core/time.h"

enum { HASHED_BYTES = 64 };

#define LONGEST_COPY_NS (2 * NS_PER_S)

/* Without a branch, so that the compiler compares several at once. Most datagrams are new. */
static bool may_be_known(const struct copies *copies, uint32_t identity)
{
    uint32_t matches = 0;
    for (size_t i = 0; i < RECENT_DATAGRAMS; i++)
        matches += copies->identities[i] == identity;
    return matches > 0;
}

/* The oldest match that still awaits its second hop or, failing that, any match. */
static struct recent_datagram *find(struct copies *copies, uint32_t identity, int64_t at_ns)
{
    struct recent_datagram *found = NULL;
    for (size_t i = 0; i < RECENT_DATAGRAMS && i < copies->count; i++) {
        struct recent_datagram *recent = &copies->recent[i];
        if (copies->identities[i] == identity && at_ns - recent->at_ns <= LONGEST_COPY_NS &&
            (!found || (recent->going_up && (!found->going_up || recent->at_ns < found->at_ns))))
            found = recent;
    }
    return found;
}

struct reception copies_judge(struct copies *copies, int64_t at_ns, const uint8_t *ip,
                              const struct ip_view *datagram, enum wifi_hop hop)
{
    uint16_t id = datagram->version == 4 ? read_be16(ip + 4) : 0;
    size_t size =
        datagram->payload_present < HASHED_BYTES ? datagram->payload_present : HASHED_BYTES;
    struct reception reception = {
        .content = (uint32_t)hash_bytes(datagram->payload_size, datagram->payload, size),
        .relay_ns = TIME_UNKNOWN,
    };
    uint32_t identity = reception.content ^ id;
    if (copies->count == 0)
        copies->first_id = id;
    copies->ids_vary |= id != copies->first_id;

    struct recent_datagram *earlier =
        may_be_known(copies, identity) ? find(copies, identity, at_ns) : NULL;
    if (earlier && earlier->going_up && hop == HOP_FROM_ACCESS_POINT) {
        reception.kind = earlier->arrived ? RECEPTION_OTHER_HOP : RECEPTION_ARRIVAL;
        reception.relay_ns = at_ns - earlier->at_ns;
        *earlier = (struct recent_datagram){ at_ns, false, true };
        copies->relayed = true;
    } else if (earlier && id &&
               (copies->ids_vary || (copies->relayed && hop == HOP_FROM_ACCESS_POINT))) {
        reception.kind = earlier->arrived ? RECEPTION_DUPLICATE : RECEPTION_OTHER_HOP;
    } else {
        /* Once a flow is known to be relayed, its datagrams arrive by their second hop. */
        bool going_up = hop == HOP_TO_ACCESS_POINT, arrived = !(going_up && copies->relayed);
        size_t slot = copies->count++ % RECENT_DATAGRAMS;
        copies->identities[slot] = identity;
        copies->recent[slot] = (struct recent_datagram){ at_ns, going_up, arrived };
        reception.kind = arrived ? RECEPTION_ARRIVAL : RECEPTION_OTHER_HOP;
    }
    return reception;
}
