/* Filters from pcap expressions, compiled by libpcap for Ethernet frames. */
#ifndef LAGBENCH_SCRIPT_PCAP_FILTER_H
#define LAGBENCH_SCRIPT_PCAP_FILTER_H

#include "bench/core/error.h"
#include "bench/core/filter.h"

struct filter_tally {
    uint64_t tried, matched;
};

/* NULL on error. It counts its frames in `tally`, which must outlive it. */
struct filter *pcap_filter_new(const char *expression, struct filter_tally *tally,
                               struct error *error);
void pcap_filter_free(struct filter *filter);

#endif
