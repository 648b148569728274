/* Words for a datagram, and for how two differ. Each is a datagram_ends and a payload. */
#ifndef LAGBENCH_DRIVERS_VIRTUAL_DIFFERENCE_H
#define LAGBENCH_DRIVERS_VIRTUAL_DIFFERENCE_H

#include "bench/core/text.h"
#include "bench/drivers/world/entry.h"

/* "12 bytes from port 40001 to 10.77.0.1:2342" */
void datagram_describe(struct text *text, const uint8_t *datagram, size_t size);
/* For two that differ: "from byte 4 of its payload: 01 02, where OTHER has 01 03". */
void payloads_contrast(struct text *text, const uint8_t *payload, size_t size, const char *other,
                       const uint8_t *other_payload, size_t other_size);

#endif
