#include "probes/analyze/captures/pcap_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "bench/os/libpcap.h"

enum { LONGEST_PACKET_BYTES = 262144, MOST_PROGRAMS = 32 };

static ssize_t read_source(void *source, char *into, size_t size)
{
    return (ssize_t)source_take(source, into, size);
}

static bool read_packets(pcap_t *pcap, struct capture_sink *sink, struct error *error)
{
    int type = libpcap.pcap_datalink(pcap), status;
    struct captured_packet packet = { .link_type =
                                          type == DLT_RAW ? LINK_TYPE_RAW_IP : (uint32_t)type };
    struct pcap_pkthdr *header;
    uint64_t count = 0;
    for (; (status = libpcap.pcap_next_ex(pcap, &header, &packet.bytes)) == 1; count++) {
        /* The seconds are unsigned in the file, whatever libpcap made of them. */
        packet.stamp_ns = (uint32_t)header->ts.tv_sec * NS_PER_S +
                          time_max(0, time_min(header->ts.tv_usec, NS_PER_S));
        packet.size = header->caplen;
        packet.wire_size = header->len;
        if (!sink->take(sink, &packet, error))
            return false;
    }
    if (status == PCAP_ERROR)
        shortage_check(errno);
    sink->cut_off = status == PCAP_ERROR && feof(libpcap.pcap_file(pcap));
    return status != PCAP_ERROR || sink->cut_off ||
           fail(error, "the capture is damaged after packet %" PRIu64 ": %s", count,
                libpcap.pcap_geterr(pcap));
}

bool pcap_file_read(struct source *source, struct capture_sink *sink, struct error *error)
{
    if (!libpcap_load(error))
        return false;
    char problem[PCAP_ERRBUF_SIZE];
    FILE *stream = fopencookie(source, "r", (cookie_io_functions_t){ .read = read_source });
    if (!stream)
        memory_exhausted();
    pcap_t *pcap = libpcap.pcap_fopen_offline_with_tstamp_precision(
        stream, PCAP_TSTAMP_PRECISION_NANO, problem);
    if (!pcap) {
        shortage_check(errno);
        fclose(stream);
        return fail(error, "the capture's header is damaged: %s", problem);
    }
    bool sound = read_packets(pcap, sink, error);
    libpcap.pcap_close(pcap);
    return sound;
}

struct program {
    uint32_t link_type;
    bool compiled;
    struct bpf_program code;
    char problem[PCAP_ERRBUF_SIZE];
};

struct pcap_capture_filter {
    struct capture_filter filter;
    const char *expression;
    const struct program *for_ip; /* NULL if the expression needs the link layer */
    struct program programs[MOST_PROGRAMS];
    size_t program_count;
};

/* NULL past the most. */
static const struct program *program_for(struct pcap_capture_filter *filter, uint32_t link_type)
{
    for (size_t i = 0; i < filter->program_count; i++) {
        if (filter->programs[i].link_type == link_type)
            return &filter->programs[i];
    }
    if (filter->program_count == MOST_PROGRAMS)
        return NULL;
    struct program *program = &filter->programs[filter->program_count++];
    pcap_t *pcap = libpcap.pcap_open_dead(link_type == LINK_TYPE_RAW_IP ? DLT_RAW : (int)link_type,
                                          LONGEST_PACKET_BYTES);
    if (!pcap)
        memory_exhausted();
    program->link_type = link_type;
    errno = 0;
    program->compiled = libpcap.pcap_compile(pcap, &program->code, filter->expression, 1,
                                             PCAP_NETMASK_UNKNOWN) == 0;
    if (!program->compiled)
        shortage_check(errno);
    snprintf(program->problem, sizeof program->problem, "%s", libpcap.pcap_geterr(pcap));
    libpcap.pcap_close(pcap);
    return program;
}

static bool passes(const struct program *program, struct bytes bytes, size_t wire_size)
{
    struct pcap_pkthdr header = { .caplen = (bpf_u_int32)bytes.size,
                                  .len = (bpf_u_int32)wire_size };
    return program && program->compiled &&
           libpcap.pcap_offline_filter(&program->code, &header, bytes.at);
}

static bool judge(struct capture_filter *base, const struct captured_packet *packet,
                  struct bytes ip, bool *wanted, struct error *error)
{
    struct pcap_capture_filter *filter = CONTAINER_OF(base, struct pcap_capture_filter, filter);
    if (filter->for_ip && ip.size > 0) {
        *wanted = passes(filter->for_ip, ip, ip.size);
        return true;
    }
    const struct program *program = program_for(filter, packet->link_type);
    const char *link = link_type_name(packet->link_type);
    *wanted = passes(program, (struct bytes){ packet->bytes, packet->size }, packet->wire_size);
    return !program || program->compiled || filter->for_ip || !link ||
           fail(error, "--filter '%s' does not suit its %s packets: %s", filter->expression, link,
                program->problem);
}

/* These compile for raw IP too, but would mean something else there. */
static bool measures_the_frame(const char *expression)
{
    static const char *const words[] = { "ether", "link", "wlan", "len", "less", "greater" };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strstr(expression, words[i]))
            return true;
    }
    return false;
}

struct capture_filter *capture_filter_new(const char *expression, struct error *error)
{
    if (!libpcap_load(error))
        return NULL;
    struct pcap_capture_filter *filter = allocate(1, sizeof *filter);
    filter->filter.judge = judge;
    filter->expression = expression;
    const struct program *raw = program_for(filter, LINK_TYPE_RAW_IP);
    const struct program *ethernet = program_for(filter, DLT_EN10MB);
    if (raw->compiled && !measures_the_frame(expression))
        filter->for_ip = raw;
    if (raw->compiled || ethernet->compiled ||
        program_for(filter, DLT_IEEE802_11_RADIO)->compiled ||
        program_for(filter, DLT_LINUX_SLL2)->compiled)
        return &filter->filter;
    error_set(error, EXIT_BAD_INPUT,
              "--filter '%s': %s; write a pcap expression such as 'udp port 5029' (man "
              "pcap-filter), not a Wireshark display filter",
              expression, ethernet->problem);
    capture_filter_free(&filter->filter);
    return NULL;
}

void capture_filter_free(struct capture_filter *base)
{
    if (!base)
        return;
    struct pcap_capture_filter *filter = CONTAINER_OF(base, struct pcap_capture_filter, filter);
    for (size_t i = 0; i < filter->program_count; i++) {
        if (filter->programs[i].compiled)
            libpcap.pcap_freecode(&filter->programs[i].code);
    }
    free(filter);
}
