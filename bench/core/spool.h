/*
 * Bytes to read back later, which may be too many for memory. Past a few megabytes they go to a
 * nameless file in $TMPDIR or /var/tmp. Where that cannot be written, they stay in memory.
 */
#ifndef LAGBENCH_CORE_SPOOL_H
#define LAGBENCH_CORE_SPOOL_H

#include <stdint.h>

#include "bench/core/text.h"

/* Starts zeroed. */
struct spool {
    enum { SPOOL_NO_FILE, SPOOL_WRITING, SPOOL_FILE_FULL, SPOOL_FILE_REFUSED } state;
    int fd;
    uint64_t filed_bytes;
    struct text rest; /* what follows those */
};

struct byte_range {
    uint64_t offset;
    size_t size;
};

struct byte_range spool_add(struct spool *spool, const void *bytes, size_t size);
/* The range must have been added. False, with errno, if the disk fails. */
bool spool_read(const struct spool *spool, struct byte_range range, char *into);
void spool_release(struct spool *spool);

/* Reads all of the range from any file. False, with errno, if it cannot. */
bool byte_range_read(int fd, struct byte_range range, char *into);

#endif
