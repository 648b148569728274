/* All that is kept of the packets from one peer to another. A run may have 250,000 of these. */
#ifndef LAGBENCH_PROBES_MEASURE_FLOW_H
#define LAGBENCH_PROBES_MEASURE_FLOW_H

#include "probes/measure/flow_timing.h"
#include "probes/measure/recorder.h"
#include "probes/measure/starvation.h"

/* What most packets touch comes first. What most flows never need is allocated when they do. */
struct measured_flow {
    uint64_t broadcasts;
    struct packet_totals totals;
    struct recent_ids *recent_ids; /* NULL until the network has duplicated something */
    int64_t last_fate_ns;
    struct arrival_block block;
    struct starvation starvation;
    struct flow_timing *timing; /* of the earlier blocks; NULL before the first is full */
    uint64_t unmissed; /* dropped on their way to a peer that was killed, or had yet to join */
    int64_t first_ns;
    int64_t withheld_until_ns; /* set at the end */
    uint32_t from, to;
};

/* For the flow's first record. */
struct measured_flow *flow_new(const struct packet_record *record);
/* Takes NULL too. */
void flow_free(struct measured_flow *flow);

void flow_note_sent(struct measured_flow *flow, const struct packet_record *record);
/* `owed` is false if the receiver was not there to miss it. */
void flow_note_fate(struct measured_flow *flow, const struct packet_record *record, bool owed,
                    const struct recorder_setup *setup);
void flow_note_readable(struct measured_flow *flow, const struct packet_record *record,
                        const struct recorder_setup *setup);

/* Once `withheld_until_ns` is set: completes `timing`. Returns the last gap, which may be 0. */
int64_t flow_finish(struct measured_flow *flow, const struct recorder_setup *setup);

#endif
