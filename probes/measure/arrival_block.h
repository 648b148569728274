/* A flow's latest arrivals, which are judged together. Steady ones take a byte each, not 16. */
#ifndef LAGBENCH_PROBES_MEASURE_ARRIVAL_BLOCK_H
#define LAGBENCH_PROBES_MEASURE_ARRIVAL_BLOCK_H

#include <stddef.h>
#include <stdint.h>

enum { BLOCK_ARRIVALS = 256 };

struct flow_arrival {
    int64_t at_ns;
    int64_t delay_ns; /* may be TIME_UNKNOWN */
};

/* Starts zeroed. Free `bytes`. */
struct arrival_block {
    uint8_t *bytes;
    uint16_t count, used, capacity;
    uint64_t at_ns, gap_ns, delay_ns; /* of the last; unsigned, so that differences may wrap */
};

/* The block has fewer than BLOCK_ARRIVALS. */
void arrival_block_add(struct arrival_block *block, struct flow_arrival arrival);
/* Returns how many it has. */
size_t arrival_block_read(const struct arrival_block *block,
                          struct flow_arrival arrivals[BLOCK_ARRIVALS]);
void arrival_block_clear(struct arrival_block *block);

#endif
