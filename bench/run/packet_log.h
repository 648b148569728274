/* packets.csv and tics.csv: a line for each packet and receiver, and for each executed tic. */
#ifndef LAGBENCH_RUN_PACKET_LOG_H
#define LAGBENCH_RUN_PACKET_LOG_H

#include "bench/run/log_file.h"
#include "probes/measure/recorder.h"

#define PACKETS_NAME "packets.csv"
#define PACKETS_GZIP_NAME "packets.csv.gz"
#define TICS_NAME "tics.csv"

enum packet_log_form { PACKET_LOG_PLAIN, PACKET_LOG_GZIP, PACKET_LOG_NONE };

/* From the value of --packet-log. */
bool packet_log_form_read(const char *text, enum packet_log_form *form, struct error *error);
/* NULL for PACKET_LOG_NONE. */
const char *packet_log_name(enum packet_log_form form);
/* How to make it smaller, to end a sentence: "add --packet-log ...". */
const char *packet_log_cure(enum packet_log_form form);
/* False if `path` is a run's packet log that is absent; the error says what became of it. */
bool packet_log_check_present(const char *path, struct error *error);
/* Whether `path` is a run's packet log, in either form. */
bool packet_log_is_at(const char *path);

/* Has the recorder write the lines. `packets` may be NULL. */
void packet_log_attach(struct recorder *recorder, struct log_file *packets, struct log_file *tics);

#endif
