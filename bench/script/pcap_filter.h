/* Filters from pcap expressions, compiled by libpcap for Ethernet frames. */
#ifndef LAGBENCH_SCRIPT_PCAP_FILTER_H
#define LAGBENCH_SCRIPT_PCAP_FILTER_H

#include "bench/core/error.h"
#include "bench/core/filter.h"

/* NULL on error. */
struct filter *pcap_filter_new(const char *expression, struct error *error);
void pcap_filter_free(struct filter *filter);

#endif
