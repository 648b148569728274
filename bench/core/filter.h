/* A compiled pcap expression, as media see it. */
#ifndef LAGBENCH_CORE_FILTER_H
#define LAGBENCH_CORE_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct filter {
    bool (*matches)(const struct filter *filter, const uint8_t *frame, size_t size);
};

#endif
