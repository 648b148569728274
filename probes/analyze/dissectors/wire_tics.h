/*
 * Works out, from the tics in packets, when each player of a real game could run each tic, and
 * records that as GAME_TIC. A peer that reports its own tics to the recorder is left alone.
 */
#ifndef LAGBENCH_PROBES_ANALYZE_DISSECTORS_WIRE_TICS_H
#define LAGBENCH_PROBES_ANALYZE_DISSECTORS_WIRE_TICS_H

#include "bench/core/dissector.h"
#include "probes/measure/recorder.h"

struct wire_tics;

/* Adds the probe to the recorder, which then owns both it and the dissector. */
struct wire_tics *wire_tics_attach(struct recorder *recorder, struct dissector *dissector);

/*
 * Call once for each frame that peer `from` sends, and give `*tics` to network_send. False if the
 * dissector failed, which should end the run.
 */
bool wire_tics_read_frame(struct wire_tics *wire, int64_t now_ns, uint32_t from,
                          const uint8_t *frame, size_t size, struct tic_span *tics,
                          struct error *error);
/*
 * The same in a capture, which sees a command only some way along, so gives no input latency.
 * `found` starts zeroed, but for `given_up`.
 */
bool wire_tics_read_captured(struct wire_tics *wire, int64_t now_ns, uint32_t from,
                             const struct ip_view *packet, struct dissection *found,
                             struct error *error);

/* The dissector's name, once it has recognised a datagram; NULL before. */
const char *wire_tics_protocol(const struct wire_tics *wire);
bool wire_tics_were_seen(const struct wire_tics *wire);

/* For a capture, which may go on after the game: each player left at its last tic. */
void wire_tics_end(struct wire_tics *wire);

#endif
