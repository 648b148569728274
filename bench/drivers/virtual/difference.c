#include "bench/drivers/virtual/difference.h"

#include <arpa/inet.h>

#include "bench/core/frame.h"

enum { BYTES_SHOWN = 8 };

void datagram_describe(struct text *text, const uint8_t *datagram, size_t size)
{
    const struct datagram_ends *ends = (const void *)datagram;
    bool ipv4 = address_is_ipv4(ends->target.address);
    char address[INET6_ADDRSTRLEN];
    inet_ntop(ipv4 ? AF_INET : AF_INET6, ends->target.address + (ipv4 ? IPV4_AT : 0), address,
              sizeof address);
    text_add(text, "%zu bytes from port %u to %s%s%s:%u", size - sizeof *ends,
             read_be16(ends->source.port), ipv4 ? "" : "[", address, ipv4 ? "" : "]",
             read_be16(ends->target.port));
}

static void add_bytes(struct text *text, const uint8_t *bytes, size_t from, size_t size)
{
    if (from == size)
        text_add(text, " nothing");
    for (size_t i = from; i < size && i < from + BYTES_SHOWN; i++)
        text_add(text, " %02x", bytes[i]);
}

void payloads_contrast(struct text *text, const uint8_t *payload, size_t size, const char *other,
                       const uint8_t *other_payload, size_t other_size)
{
    size_t at = 0;
    while (at < size && at < other_size && payload[at] == other_payload[at])
        at++;
    text_add(text, "from byte %zu its payload has", at);
    add_bytes(text, payload, at, size);
    text_add(text, ", where %s has", other);
    add_bytes(text, other_payload, at, other_size);
}
