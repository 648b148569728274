/* Quantities as people type them: "20ms", "0.02 s", "54 Mbps", "30%". No locale is consulted. */
#ifndef LAGBENCH_CORE_UNITS_H
#define LAGBENCH_CORE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#include "bench/core/error.h"

/* All but counts, numbers and bytes need their unit, unless the value is 0. Signs are accepted. */
bool parse_time(const char *text, int64_t *ns, struct error *error);
bool parse_rate(const char *text, int64_t *bps, struct error *error);
bool parse_share(const char *text, double *share, struct error *error); /* "30%" is 0.3 */
bool parse_bytes(const char *text, int64_t *bytes, struct error *error);
bool parse_frequency(const char *text, double *hz, struct error *error); /* "35" or "35 Hz" */
bool parse_count(const char *text, int64_t *count, struct error *error);
bool parse_number(const char *text, double *number, struct error *error);
bool parse_switch(const char *text, bool *on, struct error *error);

/* Returned by value, for use as printf("%s", format_time(ns).text). The parsers read them back. */
struct quantity {
    char text[40];
};

struct quantity format_time(int64_t ns);
struct quantity format_rate(int64_t bps);
struct quantity format_share(double share);

#endif
