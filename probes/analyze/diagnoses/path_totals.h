/* How late and how lossy each flow was over the whole file: the result's `paths`. */
#ifndef LAGBENCH_PROBES_ANALYZE_DIAGNOSES_PATH_TOTALS_H
#define LAGBENCH_PROBES_ANALYZE_DIAGNOSES_PATH_TOTALS_H

#include <jansson.h>

#include "bench/core/hash_map.h"
#include "probes/analyze/diagnoses/symptoms.h"

enum { LATENESS_STEPS = 3 }; /* 50, 100 and 200 ms above the usual delay */

struct path_totals {
    char name[TIMELINE_NAME_BYTES];
    bool round_trips; /* otherwise its delays are only waits */
    bool timed;       /* the delays are known, and are the network's doing */
    bool shows_loss, outgoing;
    bool unfinished; /* a route whose last hops are silent, which may be by choice */
    uint64_t packets, lost;
    int64_t usual_ns, worst_ns, p99_ns, jitter_ns;
    uint64_t late[LATENESS_STEPS];
    uint64_t spikes; /* that no pattern explains */
    uint64_t stalls;
    int64_t longest_stall_ns, span_ns;
};

/* Starts zeroed; free `items`. */
struct path_list {
    struct path_totals *items;
    size_t count, capacity;
    struct hash_map places; /* from 1, by name */
};

/* Adds one if there is none of that name. Valid until the next is added. */
struct path_totals *path_named(struct path_list *paths, const char *name);
void path_list_release(struct path_list *paths);
void path_add_timeline(struct path_totals *path, const struct timeline *timeline,
                       const struct symptoms *symptoms);
/* Counts packets that came this much later than usual. */
void path_add_late(struct path_totals *path, int64_t rise_ns, uint64_t packets);
json_t *path_list_json(const struct path_list *paths);

#endif
