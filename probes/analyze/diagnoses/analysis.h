/* The result that one file is read into, whatever its kind. */
#ifndef LAGBENCH_PROBES_ANALYZE_DIAGNOSES_ANALYSIS_H
#define LAGBENCH_PROBES_ANALYZE_DIAGNOSES_ANALYSIS_H

#include "bench/core/error.h"
#include "probes/analyze/diagnoses/describe.h"
#include "probes/measure/expectations.h"
#include "probes/measure/histogram.h"
#include "probes/measure/recorder.h"

/* A long file is diagnosed in blocks of at most this many packets of a flow. */
enum { BLOCK_SAMPLES = 32768 };

/* Zero means "not given". */
struct analysis_options {
    double tic_rate_hz;
    int64_t interval_ns; /* between the probes of a ping log that has no timestamps */
    const char *column;  /* of a table, that holds the round trips */
    bool plots;
    size_t block_samples;
    struct expectations *expectations; /* for their windows of time; the caller judges them */
};

/* The timeline that shows the network best, for `fit`. */
struct subject {
    struct timeline timeline; /* with no samples if the file has none that will do */
    struct symptoms symptoms;
    double rank;
};

enum file_kind {
    FILE_CAPTURE,
    FILE_PING,
    FILE_IRTT,
    FILE_TRACE,
    FILE_ROUTE,
    FILE_TABLE,
    FILE_IPERF,
    FILE_FLENT,
};

/* What `fit` needs to know of the file as a whole. Zero where its kind has no such thing. */
struct file_summary {
    enum file_kind kind;
    const char *name; /* as the result holds it */
    uint64_t probes_sent, probes_answered, duplicate_replies;
    bool interval_assumed;
    double mean_kbit_s;
};

struct analysis {
    struct analysis_options options;
    struct warnings *warnings;
    struct recorder *recorder; /* NULL until analysis_start_recording */
    struct findings findings;
    struct file_summary file;
    struct diagnoses diagnoses;
    struct path_list paths;
    int64_t beacon_ns;
    struct subject subject;
};

void analysis_start(struct analysis *analysis, const struct analysis_options *options,
                    struct warnings *warnings);
void analysis_release(struct analysis *analysis);

/* The rate is for arrivals_per_tic, unless the options give one; 0 is a game's default. */
void analysis_start_recording(struct analysis *analysis, double tic_rate_hz);
/* An arrival, or a loss, as the recorder wants it: sent, and then its fate. It is left as it was.
 */
void analysis_record(struct analysis *analysis, struct packet_record *record);
/* Diagnoses a block, and keeps a copy if it is the best subject so far. */
void analysis_take_timeline(struct analysis *analysis, const struct timeline *timeline);
/* Adds the recorder's statistics to the result. Only round trips have `drops_seen`. */
void analysis_finish_recording(struct analysis *analysis, int64_t end_ns, bool drops_seen);
/* The same for a report that has totals, but no single packets. The duration may be NaN. */
void analysis_finish_summary(struct analysis *analysis, double duration_s);
/* Puts names in a flow's `from` and `to`, whose numbers move to `from_endpoint`, `to_endpoint`. */
void analysis_name_flow(json_t *flow, const char *from, const char *to);

void analysis_set_kind(struct analysis *analysis, enum file_kind kind);
/* Top-level items. NaN is null. */
void analysis_put(struct analysis *analysis, const char *key, double figure);
void analysis_put_count(struct analysis *analysis, const char *key, uint64_t count);
/* `rtt_min_ms`, `rtt_mean_ms` and `rtt_max_ms`. */
void analysis_put_round_trips(struct analysis *analysis, const struct histogram *rtt);
/* `lines_not_understood`, with a warning if there are any. */
void analysis_put_unread_lines(struct analysis *analysis, size_t count, size_t first_line);

#endif
