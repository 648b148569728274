/* peerN/capture.pcap: the frames that one peer sent and received. */
#ifndef LAGBENCH_PROGRAMS_CAPTURE_H
#define LAGBENCH_PROGRAMS_CAPTURE_H

#include "bench/run/run_logs.h"

/* Adds it to the run's logs. NULL on error. */
struct log_file *peer_capture_open(struct run_logs *logs, uint32_t peer, struct error *error);
void peer_capture_add(struct log_file *capture, int64_t realtime_ns, const uint8_t *frame,
                      size_t size);

#endif
