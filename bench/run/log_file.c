#include "bench/run/log_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/os/gzip_writer.h"
#include "bench/os/process.h"

struct log_file *log_file_open(const char *folder, const char *name, bool hurried,
                               struct error *error)
{
    struct log_file *log = allocate(1, sizeof *log);
    log->name = text_copy(name);
    bool opened = output_open(&log->file, folder, name, error);
    if (opened && text_ends(name, ".gz")) {
        log->gzip = gzip_writer_start(fileno(log->file.stream), hurried);
        opened = log->gzip || fail_with(error, EXIT_UNSUPPORTED, "cannot start to compress %s: %s",
                                        log->file.path, strerror(errno));
    }
    if (opened)
        return log;
    log_file_free(log);
    return NULL;
}

void log_file_free(struct log_file *log)
{
    gzip_writer_abandon(log->gzip);
    output_abandon(&log->file);
    free(log->name);
    free(log);
}

/* Returns 0 or an errno value. */
static int write_block(struct log_file *log)
{
    if (log->gzip)
        return gzip_writer_add(log->gzip, log->block, log->length);
    int fd = fileno(log->file.stream);
    if (descriptor_write(fd, log->block, log->length)) {
        log->stored += (off_t)log->length;
        return 0;
    }
    int problem = errno;
    return ftruncate(fd, log->stored) == 0 ? problem : errno; /* to drop half an entry */
}

void log_file_flush(struct log_file *log)
{
    if (log->length && !log->problem && log->file.stream)
        log->problem = write_block(log);
    log->length = 0;
}

void log_file_end_entry(struct log_file *log, const char *end)
{
    log->length = (size_t)(end - log->block);
    if (log->length >= LOG_BLOCK_BYTES)
        log_file_flush(log);
}

void log_file_add(struct log_file *log, const void *entry, size_t size)
{
    log_file_end_entry(log, mempcpy(log_file_begin_entry(log), entry, size));
}

void log_file_cut(struct log_file *log, int problem)
{
    log_file_flush(log);
    if (!log->problem)
        log->problem = problem;
}

void log_file_close(struct log_file *log)
{
    if (!log->file.stream)
        return;
    log_file_flush(log);
    int problem = log->gzip ? gzip_writer_finish(log->gzip) : 0;
    log->gzip = NULL;
    if (!log->problem)
        log->problem = problem;
    if (log->problem)
        output_leave_partial(&log->file);
    else if (!output_commit(&log->file, &(struct error){ 0 }))
        log->problem = EIO;
}
