/* The scenarios that are compiled in. */
#ifndef LAGBENCH_SCRIPT_BUILT_IN_H
#define LAGBENCH_SCRIPT_BUILT_IN_H

#include "bench/core/embedded.h"
#include "bench/core/text.h"

/* In order of name; NULL past the last. */
const struct embedded_file *built_in_scenario(size_t index);
/* Whatever the case; NULL if there is none. */
const struct embedded_file *built_in_find(const char *name);
void built_in_offer_names(struct hint *hint);

/* Free these. The summary is the first sentence of the opening comment. */
char *built_in_name(const struct embedded_file *file);
char *built_in_summary(const struct embedded_file *file);

#endif
