#include "bench/script/pcap_filter.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/frame.h"
#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "bench/os/libpcap.h"

struct pcap_filter {
    struct filter filter;
    struct bpf_program program;
    struct filter_tally *tally;
};

static bool matches(const struct filter *filter, const uint8_t *frame, size_t size)
{
    struct pcap_pkthdr header = { .caplen = (bpf_u_int32)size, .len = (bpf_u_int32)size };
    const struct pcap_filter *self = (const struct pcap_filter *)filter;
    bool matched = libpcap.pcap_offline_filter(&self->program, &header, frame);
    self->tally->tried++;
    self->tally->matched += matched;
    return matched;
}

/* Peers' names exist only inside a run, so "host peer2" is spelt out before libpcap looks it up. */
static char *with_peer_addresses(const char *expression)
{
    struct text text = { 0 };
    text_add_bytes(&text, "", 0);
    for (const char *at = expression; *at;) {
        char *end = NULL;
        bool starts_word = at == expression || !isalnum((unsigned char)at[-1]);
        unsigned long peer = starts_word && text_starts(at, "peer") && isdigit((unsigned char)at[4])
                                 ? strtoul(at + 4, &end, 10)
                                 : 0;
        if (peer && peer <= LIMIT_PEERS) {
            uint8_t ip[4];
            address_ipv4((uint32_t)peer, 0, ip);
            text_add(&text, "%u.%u.%u.%u", ip[0], ip[1], ip[2], ip[3]);
            at = end;
        } else {
            text_add_bytes(&text, at++, 1);
        }
    }
    return text.data;
}

static bool compiles(pcap_t *pcap, const char *expression, struct bpf_program *program)
{
    static const bpf_u_int32 subnet_mask = 0xffffff00;
    return libpcap_compile(pcap, program, expression, subnet_mask);
}

/* libpcap says only "syntax error": find the first word after the longest start that compiles. */
static const char *word_at_fault(pcap_t *pcap, const char *expression)
{
    size_t good = 0;
    for (size_t end = 1; expression[end - 1] && expression[end]; end++) {
        if (expression[end] != ' ')
            continue;
        struct bpf_program program;
        char *start = text_copy_part(expression, end);
        if (compiles(pcap, start, &program)) {
            libpcap.pcap_freecode(&program);
            good = end + 1;
        }
        free(start);
    }
    return expression + good;
}

struct filter *pcap_filter_new(const char *expression, struct filter_tally *tally,
                               struct error *error)
{
    if (!libpcap_load(error))
        return NULL;
    struct pcap_filter *filter = allocate(1, sizeof *filter);
    filter->filter.matches = matches;
    filter->tally = tally;
    char *spelt = with_peer_addresses(expression);
    pcap_t *pcap = libpcap.pcap_open_dead(DLT_EN10MB, LIMIT_FRAME_BYTES);
    if (!pcap)
        memory_exhausted();
    if (!compiles(pcap, spelt, &filter->program)) {
        error_set(error, EXIT_BAD_INPUT, "'%.300s': %s", expression, libpcap.pcap_geterr(pcap));
        error_set(error, EXIT_BAD_INPUT,
                  "%s, from '%.80s'; write a pcap expression such as 'udp port 5029' "
                  "(man pcap-filter)",
                  error->message, word_at_fault(pcap, spelt));
        free(filter);
        filter = NULL;
    }
    libpcap.pcap_close(pcap);
    free(spelt);
    return filter ? &filter->filter : NULL;
}

void pcap_filter_free(struct filter *filter)
{
    if (filter)
        libpcap.pcap_freecode(&((struct pcap_filter *)filter)->program);
    free(filter);
}
