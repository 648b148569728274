/* One setting's value: from text, within its range, and into or out of its field. */
#ifndef LAGBENCH_CORE_SETTING_VALUE_H
#define LAGBENCH_CORE_SETTING_VALUE_H

#include "bench/core/settings.h"

struct setting_value {
    double number;       /* every kind that is not a pointer; whole kinds stay below 2^53 */
    const void *pointer; /* for a SETTING_TEXT, the text that was parsed */
};

/* A NULL text gives the value of a setting that has no default. */
bool setting_parse(const struct setting *setting, const char *text,
                   const struct setting_loader *loader, struct setting_value *value,
                   struct error *error);
void setting_store(const struct setting *setting, struct setting_value value, void *values);
/* False if the setting is no number, or is unset. */
bool setting_load_number(const struct setting *setting, const void *values, double *number);

#endif
