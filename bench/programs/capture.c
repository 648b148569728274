#include "bench/programs/capture.h"

#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "bench/os/libpcap.h"

bool peer_capture_open(struct peer_capture *capture, const char *folder, struct error *error)
{
    if (!libpcap_load(error) || !output_open(&capture->file, folder, "capture.pcap", error))
        return false;
    pcap_t *format = libpcap.pcap_open_dead(DLT_EN10MB, LIMIT_FRAME_BYTES);
    if (!format)
        memory_exhausted();
    /* A dumper is only its stream, which the output file closes. */
    capture->dumper = libpcap.pcap_dump_fopen(format, capture->file.stream);
    libpcap.pcap_close(format);
    return capture->dumper || fail(error, "%s: cannot start the capture", capture->file.path);
}

void peer_capture_add(struct peer_capture *capture, int64_t realtime_ns, const uint8_t *frame,
                      size_t size)
{
    if (!capture->dumper)
        return;
    struct pcap_pkthdr header = {
        .ts = { realtime_ns / NS_PER_S, realtime_ns % NS_PER_S / NS_PER_US },
        .caplen = (uint32_t)size,
        .len = (uint32_t)size,
    };
    libpcap.pcap_dump((u_char *)capture->dumper, &header, frame);
}

bool peer_capture_commit(struct peer_capture *capture, struct error *error)
{
    if (!capture->dumper)
        return true;
    capture->dumper = NULL;
    return output_commit(&capture->file, error);
}
