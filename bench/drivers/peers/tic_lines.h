/*
 * The lines of LAGBENCH_TICS_FD. A game writes "TIC [HASH]". A reference peer writes whole
 * records, with times on its CLOCK_MONOTONIC:
 *
 *   @1 EVENT AT_NS TIC HASHED HASH SAMPLED_NS VALUE [NAME]
 */
#ifndef LAGBENCH_DRIVERS_PEERS_TIC_LINES_H
#define LAGBENCH_DRIVERS_PEERS_TIC_LINES_H

#include "bench/core/record.h"
#include "bench/core/text.h"

enum { TIC_LINE_BYTES = 512 }; /* at most, with its end */

/* `origin_ns` is what the clock read at the record's time 0. */
void tic_line_write(struct text *lines, const struct game_record *record, int64_t origin_ns);

enum tic_line_kind { TIC_LINE_RECORD, TIC_LINE_BLANK, TIC_LINE_BAD };

/* Fills all but `peer`. `at_ns` is TIME_UNKNOWN for a game's line; `name` points into the line. */
enum tic_line_kind tic_line_parse(char *line, int64_t origin_ns, struct game_record *record);

#endif
