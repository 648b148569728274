/* When the network owes one flow data and delivers none. docs/results.md has the definition. */
#ifndef LAGBENCH_PROBES_MEASURE_STARVATION_H
#define LAGBENCH_PROBES_MEASURE_STARVATION_H

#include "probes/measure/starved_totals.h"

#define LEAST_STARVATION_NS (100 * NS_PER_MS)
#define CUT_OFF_NS NS_PER_S

struct starved_spell {
    int64_t from_ns, length_ns;
    unsigned cause;
    uint64_t packets; /* that were owed meanwhile */
};

/* Starts zeroed but for `usual_delay_ns`. */
struct starvation {
    bool has_data, has_arrival; /* bare acknowledgements and ICMP errors are no data */
    uint32_t owed_count;
    int64_t first_sent_ns, first_arrival_ns, last_arrival_ns;
    int64_t newest_sent_ns, least_delay_ns; /* of those that arrived */
    struct owed_packets *owed;              /* NULL until one fails to arrive */
    struct tcp_order *tcp;                  /* NULL until a segment is seen */
    struct starved_totals totals;
    struct starved_spell longest;
    /* The median so far, or TIME_UNKNOWN. It is asked for only after a long silence. */
    int64_t (*usual_delay_ns)(const struct starvation *starvation);

    /* After starvation_finish: the wait that never ended, however short. No packets if none. */
    struct starved_spell last;
};

/* Every fate of the flow. Records without causes, as from a capture, are not measured. */
void starvation_add(struct starvation *starvation, const struct packet_record *record);
void starvation_finish(struct starvation *starvation, int64_t end_ns);
/* After that: whether the flow ended in a starvation of over a second. */
bool starvation_is_cut_off(const struct starvation *starvation);
void starvation_release(struct starvation *starvation);

#endif
