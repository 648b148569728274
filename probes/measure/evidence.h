/*
 * What can be known of a game without reading its packets: the harm that each cause has lately done
 * to each peer's traffic, and when each peer fell silent.
 */
#ifndef LAGBENCH_PROBES_MEASURE_EVIDENCE_H
#define LAGBENCH_PROBES_MEASURE_EVIDENCE_H

#include "probes/measure/cause_names.h"
#include "probes/measure/root_causes.h"
#include "probes/measure/stream_order.h"

enum { HARMS_KEPT = 8 };

/* How much later than it need have been one packet was, or how long a run of losses lasted. */
struct harm {
    int64_t at_ns, length_ns;
    uint32_t from, to;
    bool lost;
};

/* Each is later and shorter than the one before, so the first since any time is the worst. */
struct recent_harms {
    struct harm items[HARMS_KEPT];
    size_t count;
};

/* A peer's pause in sending. */
struct silence {
    int64_t from_ns, to_ns;
    int64_t heard_ns;       /* when a packet last reached it; the pause's start if none did */
    int64_t longest_gap_ns; /* in what reached it */
    int64_t lost_ns;        /* when a packet of its own or for it was last lost, before the pause */
};

struct peer_evidence {
    struct recent_harms received[BLAME_COUNT], sent[BLAME_COUNT];
    struct silence present; /* since its last send; `to_ns` is unset */
    struct silence last;    /* the last that was as long as a stall */
    bool has_sent;
    int64_t lost_ns; /* when the last lost packet from or for it was sent; negative for never */
    uint32_t last_sender;
    int64_t usual_ns[CAUSE_COUNT]; /* the delay of the last packet that reached it */
};

/* Starts zeroed, but for the period. */
struct evidence {
    int64_t period_ns;
    struct peer_evidence **peers; /* by number; NULL for one that has had no traffic */
    size_t peer_capacity;
    struct hash_map flows;
};

void evidence_add_send(struct evidence *evidence, const struct packet_record *record);
void evidence_add_fate(struct evidence *evidence, const struct packet_record *record,
                       const struct traced_fate *traced);
void evidence_add_readable(struct evidence *evidence, const struct readable_bytes *arrival);
/* For a packet that lagbench handed over `late_ns` after it arrived. */
void evidence_add_lateness(struct evidence *evidence, const struct packet_record *record,
                           int64_t late_ns);
void evidence_release(struct evidence *evidence);

/* These return NULL if there is none. */
const struct peer_evidence *evidence_of(const struct evidence *evidence, uint32_t peer);
const struct harm *harms_worst_since(const struct recent_harms *harms, int64_t since_ns);

#endif
