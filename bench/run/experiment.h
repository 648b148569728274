/* What every driver plays: a scenario wired to a recorder, and perhaps a run folder. */
#ifndef LAGBENCH_RUN_EXPERIMENT_H
#define LAGBENCH_RUN_EXPERIMENT_H

#include "bench/run/driver.h"
#include "bench/run/run_logs.h"
#include "bench/script/lifecycle.h"
#include "probes/measure/recorder.h"

/* Shows one line of a peer's output, without its end. It is called in another process. */
typedef void output_shower(uint32_t peer, bool from_stderr, const char *line, size_t length);

/* For drivers that start programs. With no command, they start the reference peers. */
struct program_options {
    const char *server;       /* for `sh -c`; may be NULL */
    const char *const *peers; /* the last is repeated until there are enough players */
    size_t peer_count;
    const char *const *fail_patterns; /* of --fail-on-output */
    size_t fail_pattern_count;
    uint32_t interactive; /* the peer that gets the terminal; 0 for none */
    bool pcap;            /* write peerN/capture.pcap */
    output_shower *show;  /* NULL: the output only goes to the logs */
};

struct experiment_options {
    const struct driver *driver;
    struct scenario_options scenario;
    struct program_options programs;
    const char *const *higher_is_better; /* names of the game's own figures */
    size_t higher_count;
    const char *dissector; /* of real programs' packets; NULL for the built-in one */
    const char *command;   /* the shell command that repeats the run; may be NULL */
    const char *folder;    /* NULL for none */
    bool force;            /* reuse a folder that holds something */
    bool folder_is_ready;  /* this command has prepared it, and what it holds stays */
    bool fresh_folder;     /* with no `folder`, make a new one under runs/ */
    bool plots;            /* keep the series even with no folder */
    bool packs_flows;      /* in the result: see probes/measure/flow_figures.h */
    bool rehearse;         /* try the timeline first: for runs that cost more than that */
    int64_t warm_up_ns;    /* left out of the figures */
    bool twice;            /* play it again, and fail if the two differ */
    enum packet_log_form packet_log;

    /* Called just before the driver plays, to add probes or say where the run is. May be NULL. */
    void (*starting)(void *context, struct experiment *experiment);
    void *context;
};

struct experiment {
    struct experiment_options *options; /* a copy */
    struct scenario *scenario;
    struct recorder *recorder;
    struct wire_tics *wire;   /* the dissector, on the recorder; NULL for reference peers */
    char *folder;             /* NULL for none */
    struct findings findings; /* filled by experiment_conclude */
    bool hung;                /* a peer stopped the clock, which explains a silent network */

    json_t *settings;           /* as the run began */
    json_t *warmed;             /* the figures after --warm-up; NULL without it */
    const json_t *marks;        /* the programs' own so far, as entries of `events`; may be NULL */
    struct run_logs *logs;      /* NULL with no folder */
    struct error logs_cut;      /* set by experiment_save, if a log is not whole */
    life_watcher *life_watcher; /* the driver's; see lives.h */
    void *life_context;
    struct timer sampler;
    int64_t sampled_ns;
    int64_t opened_wall_ns;
};

/* NULL on error, and then no folder was touched. What `options` points to must outlive it. */
struct experiment *experiment_open(const struct experiment_options *options, struct error *error);
void experiment_free(struct experiment *experiment);
/* Has the driver play it. */
bool experiment_play(struct experiment *experiment, struct error *error);

/*
 * Ends the run at the event queue's present and fills `findings`. `emulator` and each peer's
 * `exit_status` are left null, for the driver. Add warnings to the scenario's beforehand.
 */
void experiment_conclude(struct experiment *experiment, bool interrupted);

/* If TCP crossed, says whose it was. Concluding says that it was the model's. */
void experiment_name_tcp(struct experiment *experiment, const char *stack,
                         const char *congestion_control);

/* Records, in the result's `failures`, a reason to exit 1: a crashed peer, say. */
void experiment_add_failure(struct experiment *experiment, const char *format, ...)
    PRINTF_LIKE(2, 3);

/*
 * Last: judges the expectations, and adds the failures that any driver can have (no packet
 * crossed, a desync, an expectation missed). False if an expectation could not be judged; the
 * result is complete even so.
 */
bool experiment_judge(struct experiment *experiment, struct error *error);

/* Stores the script, with the settings that it ran with, and the files that it names. */
bool scenario_save(const struct scenario *scenario, const char *folder, const char *name,
                   struct error *error);
/*
 * Stores the logs, scenario.lua and series.json: all but report.html and result.json. A log that
 * the disk had no room for is no error here; see `logs_cut`.
 */
bool experiment_save(struct experiment *experiment, struct error *error);

#endif
