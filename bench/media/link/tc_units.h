/* Quantities as tc reads them, which is not as lagbench does: `mbps` is bytes, `kb` is 1024. */
#ifndef LAGBENCH_MEDIA_LINK_TC_UNITS_H
#define LAGBENCH_MEDIA_LINK_TC_UNITS_H

#include "bench/core/error.h"

enum tc_quantity {
    TC_TIME,     /* nanoseconds */
    TC_RATE,     /* bits a second */
    TC_SHARE,    /* 1 is 100% */
    TC_SIZE,     /* bytes */
    TC_COUNT,    /* whole, like those below */
    TC_OVERHEAD, /* bytes; may be negative */
    TC_CELL,     /* bytes */
};

/* `*unit` is left pointing at the unit within `word`. */
bool tc_parse(const char *word, enum tc_quantity quantity, double *value, const char **unit,
              struct error *error);

#endif
