/*
 * Explains a stall of a game whose packets nobody can read, where a resend looks like any other
 * packet. It weighs what the network did shortly before. docs/stalls.md gives the rules.
 */
#ifndef LAGBENCH_PROBES_MEASURE_STALL_INFERENCE_H
#define LAGBENCH_PROBES_MEASURE_STALL_INFERENCE_H

#include "probes/measure/evidence.h"

/* The peer ran a tic at `from_ns`, and no other until `to_ns`, which is the present. */
struct blame infer_blame(const struct evidence *evidence, uint32_t peer, int64_t from_ns,
                         int64_t to_ns);

#endif
