/*
 * All that decides a sweep's results: two sweeps are the same when their plans are. Each
 * combination runs once per seed; jobs count through the seeds of the first combination, then those
 * of the next.
 */
#ifndef LAGBENCH_PROBES_JUDGE_SWEEP_PLAN_H
#define LAGBENCH_PROBES_JUDGE_SWEEP_PLAN_H

#include "probes/judge/combination.h"

struct skipped_combination {
    struct combination combination;
    char *reason;
};

/* A flag with its values, or a file with its checksum. */
struct plan_input {
    char *name;
    struct text_list words;
};

struct plan_inputs {
    struct plan_input *items;
    size_t count, capacity;
};

struct sweep_plan {
    char *version; /* of lagbench */
    char *driver;  /* the command: "compare" or "run" */
    uint64_t first_seed;
    size_t seeds;
    struct plan_inputs flags, files;
    struct text_list axes; /* those that were given more than one value */
    struct combination *combinations;
    size_t combination_count, combination_capacity;
    struct skipped_combination *skipped;
    size_t skipped_count, skipped_capacity;
};

struct sweep_plan *plan_new(const char *driver, uint64_t first_seed, size_t seeds);
struct sweep_plan *plan_copy(const struct sweep_plan *plan);
void plan_free(struct sweep_plan *plan);

/* These take over the combination. */
void plan_add(struct sweep_plan *plan, struct combination combination);
void plan_skip(struct sweep_plan *plan, struct combination combination, const char *reason);

/* Anything else that the results depend on, under the name that a refusal should use: "--peer". */
void plan_note_words(struct sweep_plan *plan, const char *name, const char *const *words,
                     size_t count);
/* Notes a file's checksum. False if the plan already holds another for that path. */
bool plan_note_file(struct sweep_plan *plan, const char *path, const char *bytes, size_t size);
/* Those noted under the name, which may be none. */
const struct text_list *plan_words(const struct sweep_plan *plan, const char *name);
/* How many words were noted under the name. */
size_t plan_word_count(const struct sweep_plan *plan, const char *name);
/* Whether a command that it runs holds {key}. */
bool plan_has_placeholder(const struct sweep_plan *plan, const char *key);

size_t plan_job_count(const struct sweep_plan *plan);
uint64_t plan_job_seed(const struct sweep_plan *plan, size_t job);
const struct combination *plan_job_combination(const struct sweep_plan *plan, size_t job);

json_t *plan_json(const struct sweep_plan *plan);
/* NULL if it is damaged. */
struct sweep_plan *plan_read(const json_t *json);
/* The list that a stored plan and a comparison's result both have. */
json_t *plan_skipped_json(const struct sweep_plan *plan);
void plan_read_skipped(struct sweep_plan *plan, const json_t *list);
/* Whether they differ; if so, adds in what: "--seeds", "the content of home.lua". */
bool plans_differ(const struct sweep_plan *a, const struct sweep_plan *b, struct text *what);

#endif
