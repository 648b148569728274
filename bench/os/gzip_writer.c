#include "bench/os/gzip_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "bench/core/memory.h"
#include "bench/os/input_file.h"
#include "bench/os/process.h"

#define COMMENT "lagbench"

enum {
    RING_BYTES = 16 << 20,
    FAR_BEHIND_BYTES = RING_BYTES / 4,
    PATIENT_BACKLOG_BYTES = 1 << 20, /* more would only hide how fast the file grows */
    PIECE_BYTES = 1 << 16,
    GZIP_WINDOW_BITS = 15 + 16,
    MEMORY_LEVEL = 8,
    HEADER_BYTES = 10,
    HEADER_UNIX = 3,
    HURRIED_NICENESS = 5,
};

/* Shared with the child. The counts are of all bytes so far. */
struct byte_ring {
    _Atomic uint64_t given, taken;
    _Atomic bool ended;
    uint8_t bytes[RING_BYTES];
};

struct gzip_writer {
    struct byte_ring *ring;
    size_t most_backlog;
    pid_t child;
    int wake; /* a byte in this pipe has the child look at the ring */
    int problem;
};

/* The child's exit status is an errno value. */
static void store(z_stream *zlib, int fd, int flush)
{
    static uint8_t packed[2 * PIECE_BYTES];
    do {
        zlib->next_out = packed;
        zlib->avail_out = sizeof packed;
        deflate(zlib, flush);
        if (!descriptor_write(fd, packed, sizeof packed - zlib->avail_out))
            _exit(errno);
    } while (zlib->avail_out == 0);
    zlib->next_out = packed;
    zlib->avail_out = sizeof packed;
}

static void take_backlog(struct byte_ring *ring, z_stream *zlib, int fd, int *level)
{
    for (uint64_t backlog; (backlog = ring->given - ring->taken) > 0;) {
        int wanted = backlog > FAR_BEHIND_BYTES ? Z_NO_COMPRESSION : Z_BEST_SPEED;
        if (wanted != *level) {
            store(zlib, fd, Z_BLOCK); /* which leaves the change nothing to write */
            deflateParams(zlib, *level = wanted, Z_DEFAULT_STRATEGY);
        }
        size_t start = ring->taken % RING_BYTES, size = PIECE_BYTES - start % PIECE_BYTES;
        size = backlog < size ? (size_t)backlog : size;
        zlib->next_in = ring->bytes + start;
        zlib->avail_in = (uInt)size;
        store(zlib, fd, Z_NO_FLUSH);
        ring->taken += size;
    }
}

static _Noreturn void compress_until_ended(struct byte_ring *ring, int wake, int fd)
{
    z_stream zlib = { 0 };
    gz_header header = { .os = HEADER_UNIX, .comment = (Bytef *)COMMENT };
    int level = Z_BEST_SPEED;
    if (deflateInit2(&zlib, level, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
    deflateSetHeader(&zlib, &header);
    for (bool ended = false; !ended;) {
        char calls[256];
        ended = read(wake, calls, sizeof calls) == 0 || ring->ended;
        take_backlog(ring, &zlib, fd, &level);
    }
    store(&zlib, fd, Z_FINISH);
    _exit(0);
}

static void become_child(pid_t parent, int wake, int fd, bool hurried)
{
    /* Ctrl-C reaches the whole process group, and the file must still be finished after it. */
    static const int ignored[] = { SIGINT, SIGTERM, SIGHUP, SIGXFSZ };
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    process_follow_parent(parent, SIGKILL);
    process_rename("lagbench-gzip");
    descriptors_keep_only((int[]){ wake, fd }, 2);
    /* Under this policy, waking never takes the core from the one who woke it. */
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
    if (hurried)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + HURRIED_NICENESS);
}

struct gzip_writer *gzip_writer_start(int fd, bool hurried)
{
    struct byte_ring *ring =
        mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (ring == MAP_FAILED)
        return NULL;
    int ends[2] = { -1, -1 };
    pid_t parent = getpid(), child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        become_child(parent, ends[0], fd, hurried);
        compress_until_ended(ring, ends[0], fd);
    }
    int problem = errno;
    descriptor_close(&ends[0]);
    madvise(ring, sizeof *ring, MADV_DONTFORK);
    struct gzip_writer *writer = allocate(1, sizeof *writer);
    *writer = (struct gzip_writer){ .ring = ring,
                                    .most_backlog = hurried ? RING_BYTES : PATIENT_BACKLOG_BYTES,
                                    .child = child,
                                    .wake = ends[1] };
    if (child > 0)
        return writer;
    gzip_writer_abandon(writer);
    errno = problem;
    return NULL;
}

static int reap(struct gzip_writer *writer)
{
    if (writer->child > 0) {
        int status = process_reap(writer->child);
        writer->problem = WIFEXITED(status) ? WEXITSTATUS(status) : EIO;
        writer->child = 0;
    }
    return writer->problem;
}

int gzip_writer_add(struct gzip_writer *writer, const void *bytes, size_t size)
{
    struct byte_ring *ring = writer->ring;
    while (ring->given - ring->taken + size > writer->most_backlog)
        if (poll(&(struct pollfd){ .fd = writer->wake }, 1, 1) > 0) /* the child has gone */
            return reap(writer);

    size_t start = ring->given % RING_BYTES;
    size_t first = size < RING_BYTES - start ? size : RING_BYTES - start;
    memcpy(ring->bytes + start, bytes, first);
    memcpy(ring->bytes, (const uint8_t *)bytes + first, size - first);
    ring->given += size;
    return descriptor_write(writer->wake, "", 1) ? 0 : reap(writer);
}

int gzip_writer_finish(struct gzip_writer *writer)
{
    writer->ring->ended = true;
    descriptor_write(writer->wake, "", 1);
    int problem = reap(writer);
    gzip_writer_abandon(writer);
    return problem;
}

void gzip_writer_abandon(struct gzip_writer *writer)
{
    if (!writer)
        return;
    if (writer->child > 0)
        kill(writer->child, SIGKILL);
    reap(writer);
    descriptor_close(&writer->wake);
    munmap(writer->ring, sizeof *writer->ring);
    free(writer);
}

bool gzip_writer_wrote(const char *path)
{
    char start[HEADER_BYTES + sizeof COMMENT + 1] = "";
    input_file_start(path, start, sizeof start);
    return text_starts(start, "\x1f\x8b\x08\x10") && strcmp(start + HEADER_BYTES, COMMENT) == 0;
}
