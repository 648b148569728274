#include "bench/os/libpcap.h"

struct libpcap_calls libpcap;

bool libpcap_load(struct error *error)
{
    return LIBRARY_LOAD(PCAP_SONAME, LIBPCAP_CALLS, &libpcap, error);
}
