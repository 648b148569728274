/*
 * Writes a gzip file from a child process, so that the caller pays only for a copy of its bytes.
 * It is no thread, since lagbench forks helpers and enters namespaces.
 */
#ifndef LAGBENCH_OS_GZIP_WRITER_H
#define LAGBENCH_OS_GZIP_WRITER_H

#include <stdbool.h>
#include <stddef.h>

struct gzip_writer;

/*
 * The caller keeps `fd`. A caller that is `hurried` must not wait: the child then yields to other
 * processes, and stores bytes uncompressed while it is far behind. NULL, with errno, on failure.
 */
struct gzip_writer *gzip_writer_start(int fd, bool hurried);
/* Takes up to 1 MiB. Returns 0, or the errno value that has stopped the child. */
int gzip_writer_add(struct gzip_writer *writer, const void *bytes, size_t size);
/* Ends the file, and frees the writer. Returns 0 or an errno value. */
int gzip_writer_finish(struct gzip_writer *writer);
/* Frees it without waiting for the file. It may be NULL. */
void gzip_writer_abandon(struct gzip_writer *writer);

/* Whether the file starts as these do, and not as those of other programs. */
bool gzip_writer_wrote(const char *path);

#endif
