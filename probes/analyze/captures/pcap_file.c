#include "probes/analyze/captures/pcap_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "bench/os/libpcap.h"

/*
 *   file header  u32 magic, u16 major, u16 minor, 8 unused bytes, u32 snap length, u32 link type
 *   record       u32 seconds, u32 fraction, u32 size, u32 wire size, bytes
 */
enum { FILE_HEADER_BYTES = 24, RECORD_HEADER_BYTES = 16 };
enum { LONGEST_PACKET_BYTES = 262144, MOST_PROGRAMS = 32 };

struct record_format {
    int64_t tick_ns; /* 0 unless the file is little-endian, and of version 2.4 */
    size_t longest_bytes;
};

static struct record_format format_of(struct source *source)
{
    const uint8_t *header;
    if (source_peek(source, FILE_HEADER_BYTES, &header) < FILE_HEADER_BYTES ||
        read_le16(header + 4) != 2 || read_le16(header + 6) != 4)
        return (struct record_format){ 0 };
    uint32_t magic = read_le32(header), snap = read_le32(header + 16);
    return (struct record_format){
        .tick_ns = magic == 0xa1b2c3d4 ? NS_PER_US : magic == 0xa1b23c4d,
        .longest_bytes = snap > 0 && snap < LONGEST_PACKET_BYTES ? snap : LONGEST_PACKET_BYTES,
    };
}

/* Fills in the packet from the record at the head of the stream. False if it is in any way odd. */
static bool peek_plain_record(struct source *source, struct record_format format,
                              struct captured_packet *packet)
{
    const uint8_t *record;
    if (!format.tick_ns || source_peek(source, RECORD_HEADER_BYTES, &record) < RECORD_HEADER_BYTES)
        return false;
    int64_t fraction_ns = read_le32(record + 4) * format.tick_ns;
    packet->size = read_le32(record + 8);
    size_t length = RECORD_HEADER_BYTES + packet->size;
    if (fraction_ns > NS_PER_S || packet->size > format.longest_bytes ||
        source_peek(source, length, &record) < length)
        return false;
    packet->stamp_ns = read_le32(record) * NS_PER_S + fraction_ns;
    packet->wire_size = read_le32(record + 12);
    packet->bytes = record + RECORD_HEADER_BYTES;
    return true;
}

/* The file's header comes alone, so that stdio takes no record before libpcap asks for one. */
static ssize_t read_source(void *cookie, char *into, size_t size)
{
    struct source *source = cookie;
    if (source->offset < FILE_HEADER_BYTES && size > FILE_HEADER_BYTES - source->offset)
        size = FILE_HEADER_BYTES - source->offset;
    return (ssize_t)source_take(source, into, size);
}

/* Plain records are read where they lie. From the first odd one on, libpcap reads and judges. */
static bool read_packets(pcap_t *pcap, struct source *source, struct record_format format,
                         struct capture_sink *sink, struct error *error)
{
    int type = libpcap.pcap_datalink(pcap), status;
    struct captured_packet packet = { .link_type =
                                          type == DLT_RAW ? LINK_TYPE_RAW_IP : (uint32_t)type };
    uint64_t count = 0;
    for (; peek_plain_record(source, format, &packet); count++) {
        if (!sink->take(sink, &packet, error))
            return false;
        source_skip(source, RECORD_HEADER_BYTES + packet.size);
    }
    struct pcap_pkthdr *header;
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
    struct record_format format = format_of(source);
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
    bool sound = read_packets(pcap, source, format, sink, error);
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
    program->compiled =
        libpcap_compile(pcap, &program->code, filter->expression, PCAP_NETMASK_UNKNOWN);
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
