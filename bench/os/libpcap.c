#include "bench/os/libpcap.h"

#include <errno.h>
#include <signal.h>

#include "bench/core/memory.h"

struct libpcap_calls libpcap;

bool libpcap_load(struct error *error)
{
    return LIBRARY_LOAD(PCAP_SONAME, LIBPCAP_CALLS, &libpcap, error);
}

/* Any other crash happens again on return, with no handler. */
static void on_crash(int signal_number)
{
    (void)signal_number;
    shortage_check(errno);
}

bool libpcap_compile(pcap_t *pcap, struct bpf_program *program, const char *expression,
                     bpf_u_int32 netmask)
{
    /* libpcap 1.10.3 crashes when one of its allocations here fails. */
    struct sigaction usual, guard = { .sa_handler = on_crash, .sa_flags = (int)SA_RESETHAND };
    sigaction(SIGSEGV, &guard, &usual);
    errno = 0;
    bool compiled = libpcap.pcap_compile(pcap, program, expression, 1, netmask) == 0;
    if (!compiled)
        shortage_check(errno);
    sigaction(SIGSEGV, &usual, NULL);
    return compiled;
}
