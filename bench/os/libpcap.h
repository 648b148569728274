/* libpcap's calls, which work once libpcap_load has succeeded. */
#ifndef LAGBENCH_OS_LIBPCAP_H
#define LAGBENCH_OS_LIBPCAP_H

#include <pcap/pcap.h>

#include "bench/os/shared_library.h"

/* clang-format off */
#define LIBPCAP_CALLS(CALL) \
    CALL(pcap_close) CALL(pcap_compile) CALL(pcap_datalink) \
    CALL(pcap_file) CALL(pcap_fopen_offline_with_tstamp_precision) CALL(pcap_freecode) \
    CALL(pcap_geterr) CALL(pcap_next_ex) CALL(pcap_offline_filter) CALL(pcap_open_dead)
/* clang-format on */

extern struct libpcap_calls {
    LIBPCAP_CALLS(LIBRARY_CALL_MEMBER)
} libpcap;

bool libpcap_load(struct error *error);

/* pcap_compile, but a lack of memory ends the command as any other does. */
bool libpcap_compile(pcap_t *pcap, struct bpf_program *program, const char *expression,
                     bpf_u_int32 netmask);

#endif
