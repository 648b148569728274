#include "bench/core/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_HELD_BYTES = 4000000 };

/* Not /tmp, which is often memory itself. */
static void make_file(struct spool *spool)
{
    const char *folder = getenv("TMPDIR");
    char *path = text_format("%s/lagbench-XXXXXX", folder && *folder ? folder : "/var/tmp");
    spool->fd = mkostemp(path, O_CLOEXEC);
    spool->state = spool->fd < 0 ? SPOOL_FILE_REFUSED : SPOOL_WRITING;
    if (spool->fd >= 0)
        unlink(path);
    free(path);
}

static void move_to_file(struct spool *spool)
{
    if (spool->state == SPOOL_NO_FILE)
        make_file(spool);
    if (spool->state != SPOOL_WRITING)
        return;
    if (write(spool->fd, spool->rest.data, spool->rest.length) != (ssize_t)spool->rest.length) {
        spool->state = SPOOL_FILE_FULL;
        return;
    }
    spool->filed_bytes += spool->rest.length;
    spool->rest.length = 0;
}

struct byte_range spool_add(struct spool *spool, const void *bytes, size_t size)
{
    if (spool->rest.length + size > MOST_HELD_BYTES)
        move_to_file(spool);
    struct byte_range range = { spool->filed_bytes + spool->rest.length, size };
    text_add_bytes(&spool->rest, bytes, size);
    return range;
}

bool byte_range_read(int fd, struct byte_range range, char *into)
{
    for (size_t done = 0; done < range.size;) {
        ssize_t size = pread(fd, into + done, range.size - done, (off_t)(range.offset + done));
        if (size == 0)
            errno = ENODATA;
        if (size <= 0)
            return false;
        done += (size_t)size;
    }
    return true;
}

bool spool_read(const struct spool *spool, struct byte_range range, char *into)
{
    uint64_t in_file = range.offset < spool->filed_bytes ? spool->filed_bytes - range.offset : 0;
    size_t filed = in_file < range.size ? (size_t)in_file : range.size;
    if (filed < range.size)
        memcpy(into + filed, spool->rest.data + (range.offset + filed - spool->filed_bytes),
               range.size - filed);
    return byte_range_read(spool->fd, (struct byte_range){ range.offset, filed }, into);
}

void spool_release(struct spool *spool)
{
    if (spool->state == SPOOL_WRITING || spool->state == SPOOL_FILE_FULL)
        close(spool->fd);
    free(spool->rest.data);
    *spool = (struct spool){ 0 };
}
