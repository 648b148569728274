#include "bench/programs/capture.h"

#include <pcap/pcap.h>
#include <string.h>

#define MICROSECOND_MAGIC 0xa1b2c3d4

/* As in the file, where libpcap's own struct has wider times. */
struct frame_heading {
    uint32_t seconds, microseconds, stored_size, size;
};

struct log_file *peer_capture_open(struct run_logs *logs, uint32_t peer, struct error *error)
{
    static const struct pcap_file_header header = { .magic = MICROSECOND_MAGIC,
                                                    .version_major = PCAP_VERSION_MAJOR,
                                                    .version_minor = PCAP_VERSION_MINOR,
                                                    .snaplen = LIMIT_FRAME_BYTES,
                                                    .linktype = DLT_EN10MB };
    char name[32];
    snprintf(name, sizeof name, "peer%u/capture.pcap", peer);
    struct log_file *capture = run_logs_add(logs, name, error);
    if (capture)
        log_file_add(capture, &header, sizeof header);
    return capture;
}

void peer_capture_add(struct log_file *capture, int64_t realtime_ns, const uint8_t *frame,
                      size_t size)
{
    struct frame_heading heading = { (uint32_t)(realtime_ns / NS_PER_S),
                                     (uint32_t)(realtime_ns % NS_PER_S / NS_PER_US), (uint32_t)size,
                                     (uint32_t)size };
    char *at = mempcpy(log_file_begin_entry(capture), &heading, sizeof heading);
    log_file_end_entry(capture, mempcpy(at, frame, size));
}
