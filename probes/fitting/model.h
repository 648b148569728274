/* A timeline, boiled down to what a `link` can do. */
#ifndef LAGBENCH_PROBES_FITTING_MODEL_H
#define LAGBENCH_PROBES_FITTING_MODEL_H

#include "probes/analysis/symptoms.h"
#include "probes/fitting/phases.h"

/* Starts zeroed, which loses nothing. */
struct loss_fit {
    double share;
    double mean_burst; /* 0 if losses are independent */
};

/* One direction. Starts zeroed, which adds nothing to the model's fixed delay. */
struct path_model {
    struct phase phases[MOST_PHASES]; /* in turn, and then again */
    size_t phase_count;

    double correlation;
    bool reorders;
    int64_t hold_every_ns, hold_length_ns;
    struct loss_fit loss;
};

struct model {
    int64_t fixed_ns;           /* each way */
    struct path_model down, up; /* to the player, and from the player */
    double duplicate;
    int64_t rate_bps;         /* down; 0 for no limit */
    int64_t wake_ns, idle_ns; /* the first packet after so long a silence waits; 0 if none does */
};

/* Whether more than the odd packet arrived before an earlier one. */
bool timeline_reorders(const struct timeline *timeline);

/* Fills in all but the loss, for what the timeline's delays have above `floor_ns`. */
void path_model_fit(struct path_model *path, const struct timeline *timeline,
                    const struct symptoms *symptoms, int64_t floor_ns, bool reorders);

/* The model's loss, each way as far as the timeline tells them apart, and its duplicates. */
void model_fit_loss(struct model *model, const struct timeline *timeline);

/* Fills in the model's waking, and takes the packets that waited for it out of the timeline. */
void model_fit_waking(struct model *model, struct timeline *timeline,
                      const struct symptoms *symptoms);

/* The part of irtt's round trips that one direction took, from 0. False if the file lacks that. */
bool timeline_one_way(const struct timeline *round_trips, bool upstream, struct timeline *one_way);

#endif
