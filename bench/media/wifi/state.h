/* What the files of the wifi medium share. Settings change only while no frame is on the air. */
#ifndef LAGBENCH_MEDIA_WIFI_STATE_H
#define LAGBENCH_MEDIA_WIFI_STATE_H

#include "bench/core/frame.h"
#include "bench/core/memory.h"
#include "bench/media/wifi/contention.h"
#include "bench/media/wifi/options.h"

/* What a queued packet keeps in its `scratch`. */
enum { PACKET_EXPIRES_NS, PACKET_RETRY_CLOCK_NS, PACKET_PROGRESS };
/* PACKET_PROGRESS: its attempts on this hop, and these flags. */
enum {
    PROGRESS_ATTEMPTS = 0xffff,
    PROGRESS_RELEASED = 0x10000, /* a beacon has announced it, so its receivers are awake for it */
    PROGRESS_RECEIVED = 0x20000, /* but not passed on, since an earlier frame is missing */
};

enum role {
    ROLE_MEMBER,
    ROLE_GATEWAY,    /* the access point; ad hoc, a plain station that leads to the bridge */
    ROLE_COMPETITOR, /* of a neighbour's network: it has a count of frames, and no packets */
};

/* One direction between a station and the other end. */
struct radio_link {
    struct phy_rate rate;
    uint32_t successes, failures; /* in a row at this rate */
    bool probing;                 /* it has just stepped up */
    struct station *owner;        /* whose signal limits it */
};

struct station {
    struct contender contender;
    struct wifi *wifi;
    enum role role;

    struct packet_queue queue;
    struct packet_queue window; /* tried and not yet settled; all for `receiver` */
    struct packet_queue held;   /* for this station, by others, while it dozes or is away */

    /* Its latest attempt. */
    struct station *receiver; /* NULL for a group frame, or a competitor's */
    struct radio_link *link;  /* NULL for a group frame */
    uint32_t burst;           /* how many frames it spans, from the start of the window */
    uint32_t passed;          /* of those, how many have left the window before its end */
    bool heard;               /* any of them arrived */
    uint32_t failures;        /* unanswered attempts in a row */
    int64_t sent_bps;
    int64_t frame_end_ns;
    int64_t free_ns;        /* when the answer, or the wait for one, was over */
    int64_t retry_clock_ns; /* all the time that it has lost to failures */

    double frame_error;
    int64_t usable_bps;
    bool fallback;
    struct phy_rate top_rate;
    struct radio_link up, down;
    struct random luck;
    uint64_t judged_frame; /* the frame for which `garbled` has been drawn */
    bool garbled;

    bool dozes, away;
    int64_t stay_awake_ns, awake_until_ns;
    uint64_t listen_interval;
    bool fetching;    /* it was told that more frames follow, and latecomers may join them */
    bool missed_dtim; /* it slept through the last beacon that announced broadcasts */
    int64_t scan_every_ns, scan_length_ns;
    int64_t scanned_ns; /* when it last left the channel */
    struct timer timer; /* a member's scans; a competitor's next frame */

    uint32_t pending; /* a competitor's frames */
    int64_t next_frame_ns;
};

struct wifi {
    struct medium *medium;
    struct wifi_options accepted; /* the latest, which may still wait for the frame to end */
    struct wifi_options options;
    struct phy phy;
    struct phy_rate basic_rate;
    uint32_t aggregation;
    bool stale;   /* the medium's settings have changed since these were taken */
    bool lossy;   /* some frames are garbled */
    bool holding; /* some member dozes or scans */

    struct station *members;
    struct station gateway;
    struct station *competitors; /* NULL until there are any */

    /* The channel, and the latest frame on it. */
    struct contention contention;
    struct timer timer;
    struct contender **senders;
    size_t sender_count;
    uint64_t frame;
    int64_t frame_start_ns, frame_end_ns;
    int64_t idle_from_ns;
    struct station *lone_sender; /* NULL after a collision or a beacon */
    struct station *answerer;    /* NULL unless one of ours acknowledged it */
    bool unanswered;             /* no good frame followed it, so those that it garbled wait EIFS */
    bool beacon_on_air;
    bool advancing; /* the timer is firing, and will be set afterwards */

    uint32_t away_count;
    int64_t beacon_due_ns;
    uint64_t beacons;
    struct packet_queue group_held;
    bool batch_open; /* the last group frame said that more follow, and latecomers may join */
    struct packet_queue converted; /* copies of a group frame, while they are made */

    struct {
        uint64_t collisions, retransmissions, competing_bits;
        uint64_t transmissions, frames; /* of peers' unicast */
        double rate_sum_bps;
        uint64_t batches, batched; /* of group frames after a DTIM */
        int64_t first_batch_ns, last_batch_ns;
    } counts;
};

static inline struct station *station_of(struct contender *contender)
{
    return CONTAINER_OF(contender, struct station, contender);
}

static inline bool has_access_point(const struct wifi *wifi)
{
    return !wifi->phy.adhoc;
}

/* Whom the sender addresses this packet to on the air; NULL for all. */
static inline struct station *next_hop(struct station *sender, const struct packet *packet)
{
    struct wifi *wifi = sender->wifi;
    if (packet->to_end == END_BRIDGE || (has_access_point(wifi) && sender->role == ROLE_MEMBER))
        return &wifi->gateway;
    return packet->to_end == END_GROUP ? NULL : &wifi->members[packet->to_end];
}

/* Moves all of `front` to the head of `queue`. */
static inline void packet_queue_prepend(struct packet_queue *queue, struct packet_queue *front)
{
    if (!front->head)
        return;
    front->tail->next = queue->head;
    if (!queue->head)
        queue->tail = front->tail;
    queue->head = front->head;
    queue->count += front->count;
    queue->bytes += front->bytes;
    *front = (struct packet_queue){ 0 };
}

/* Drops a packet that was counted as queued. */
static inline void wifi_discard(struct wifi *wifi, int64_t now_ns, struct packet *packet,
                                enum cause waited_for, enum fate reason)
{
    packet_charge(packet, now_ns, waited_for);
    medium_count_queued(wifi->medium, -1);
    medium_drop(wifi->medium, now_ns, packet, reason);
}

/* wifi.c */
/* `number` tells it from others in its role, for its random streams. */
void station_init(struct station *station, struct wifi *wifi, enum role role, uint32_t number);
/* Puts changed settings into force. */
void wifi_apply_settings(struct wifi *wifi, int64_t now_ns);

/* channel.c: frames on the air, and what comes of them. */
void channel_advance(void *context, int64_t now_ns);
/* Puts changed settings into force on an idle channel, and sets the timer anew. */
void channel_refresh(struct wifi *wifi, int64_t now_ns);
/* Makes a station contend, if it has frames and does not already. */
void channel_request(struct station *station, int64_t now_ns);

/* links.c: rates and errors between two stations. */
void links_configure(struct station *station, const struct wifi_options *options,
                     const struct phy_rate *rate);
struct radio_link *link_between(struct station *sender, struct station *receiver);
void link_adapt(struct radio_link *link, bool answered);
/* Draws afresh for one frame of the sender's latest attempt. */
bool link_garbles(const struct station *sender, struct station *listener);

/* transmit_queue.c: a station's packets. */
void queue_add(struct station *station, int64_t now_ns, struct packet *packet);
/* Puts packets that were held back at the head of the queue, with a new lifetime. */
void queue_restore(struct station *station, int64_t now_ns, struct packet_queue *packets);
/* Moves the window back to the head of the queue. */
void queue_rewind(struct station *station);
/* Chooses the frames of the next attempt, and returns their bytes; 0 if none may go. */
uint32_t queue_load(struct station *station, int64_t now_ns);
/* As a unicast attempt starts alone: draws which frames arrive, and passes each on as it ends. */
void queue_hear(struct station *station, int64_t start_ns);
/* Passes on what arrived in order, and drops what is out of attempts. */
void queue_settle(struct station *station, int64_t now_ns);

static inline size_t queue_length(const struct station *station)
{
    return station->queue.count + station->window.count + station->passed;
}

/* Whether the next frame fits in an aggregate of `*bytes`; if so, adds it with its delimiter. */
static inline bool aggregate_add(const struct phy_rate *rate, uint32_t *bytes, uint32_t frame_bytes)
{
    uint32_t total = (*bytes + 3) / 4 * 4 + 4 + frame_bytes;
    if (total > rate->aggregate_bytes)
        return false;
    *bytes = total;
    return true;
}

/* The first frame's bytes on the air: 802.11ac and ax always give it a delimiter. */
static inline uint32_t aggregate_start(const struct phy_rate *rate, uint32_t frame_bytes)
{
    return frame_bytes + (rate->modulation >= MODULATION_VHT ? 4 : 0);
}

/* access_point.c */
/* Drops the packet and returns true if `block` matches it. */
bool access_point_blocks(struct wifi *wifi, int64_t now_ns, struct packet *packet);
/* Takes what a station sent it. */
void access_point_receive(struct wifi *wifi, int64_t now_ns, struct packet *packet);
/* Replaces the group frame at the head of its queue by a unicast for each listener. */
void access_point_convert(struct wifi *wifi, int64_t now_ns);
/* After a change of mode: every packet starts again from the station that sent it. */
void access_point_hand_back(struct wifi *wifi, int64_t now_ns);

/* holds.c: dozing and scanning. A packet is held when it reaches the head of a queue. */
void holds_configure(struct station *member, int64_t now_ns, const struct wifi_options *options);
/* `receiver` is NULL for a group frame. */
bool holds_apply(const struct station *sender, const struct station *receiver,
                 const struct packet *packet, int64_t now_ns);
void holds_add(struct wifi *wifi, struct station *receiver, int64_t now_ns, struct packet *packet);
void holds_release(struct station *member, int64_t now_ns, enum cause cause);
void holds_release_group(struct wifi *wifi, int64_t now_ns);
/* Whether a member cannot hear a group frame now. */
bool holds_is_deaf(const struct station *member, int64_t now_ns);
/* As the access point starts a frame, which says whether more follow for the same receivers. */
void holds_after_loading(struct wifi *wifi);
void holds_after_beacon(struct wifi *wifi, int64_t now_ns);
void holds_after_exchange(struct station *station, int64_t now_ns);

/* competitors.c */
void competitors_configure(struct wifi *wifi, int64_t now_ns);
uint32_t competitor_load(struct station *competitor, int64_t now_ns);
/* False if none of its frames arrived. */
bool competitor_deliver(struct station *competitor);
void competitor_settle(struct station *competitor, int64_t now_ns);

#endif
