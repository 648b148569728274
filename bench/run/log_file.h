/*
 * A file that grows while a run goes on, an entry at a time. It is NAME.part until it is closed
 * whole. One that was cut short keeps that name, and ends with a whole entry.
 */
#ifndef LAGBENCH_RUN_LOG_FILE_H
#define LAGBENCH_RUN_LOG_FILE_H

#include <sys/types.h>

#include "bench/core/limits.h"
#include "bench/os/files.h"

enum { LOG_BLOCK_BYTES = 1 << 16, LOG_ENTRY_BYTES = LIMIT_FRAME_BYTES + 64 };

struct log_file {
    char *name; /* from the run folder */
    struct output_file file;
    struct gzip_writer *gzip;
    int problem; /* the errno value for which it takes no more; 0 while it does */
    off_t stored;
    size_t length;
    char block[LOG_BLOCK_BYTES + LOG_ENTRY_BYTES];
};

/* A name that ends in .gz is compressed; see gzip_writer.h for `hurried`. NULL on error. */
struct log_file *log_file_open(const char *folder, const char *name, bool hurried,
                               struct error *error);
/* Removes the file, unless it was closed. */
void log_file_free(struct log_file *log);

/* Where the next entry goes, with room for LOG_ENTRY_BYTES. */
static inline char *log_file_begin_entry(struct log_file *log)
{
    return log->block + log->length;
}

void log_file_end_entry(struct log_file *log, const char *end);
void log_file_add(struct log_file *log, const void *entry, size_t size);
/* Stores the entries so far, as it does whenever they fill a block. */
void log_file_flush(struct log_file *log);

/* Stores what it holds, and takes no more. */
void log_file_cut(struct log_file *log, int problem);
/* It is whole if `problem` is 0 afterwards. */
void log_file_close(struct log_file *log);

#endif
