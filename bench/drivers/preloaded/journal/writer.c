#include "bench/drivers/preloaded/journal/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "bench/core/memory.h"
#include "bench/drivers/preloaded/journal/format.h"
#include "bench/os/files.h"
#include "bench/os/process.h"

/* After a failure nothing more is written: a journal may end early, but may have no hole. */
static void store(struct journal_writer *writer, const void *bytes, size_t size)
{
    if (!writer->problem && !descriptor_write(writer->fd, bytes, size))
        writer->problem = errno;
}

bool journal_create(struct journal_writer *writer, const char *folder, const char *name,
                    struct error *error)
{
    if (!output_reserve(folder, name, error))
        return false;
    char *path = text_format("%s/%s", folder, name);
    writer->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (writer->fd < 0) {
        error_set(error, EXIT_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
        free(path);
        return false;
    }
    writer->path = path;
    uint8_t head[JOURNAL_HEAD_BYTES];
    journal_head_write(head);
    store(writer, head, sizeof head);
    return true;
}

static uint8_t *put_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

void journal_add(struct journal_writer *writer, struct journal_entry entry, const void *bytes)
{
    if (!writer->path)
        return;
    int64_t step_ns = entry.at_ns - writer->last_ns;
    writer->last_ns = entry.at_ns;
    uint8_t head[32] = { (uint8_t)entry.kind };
    uint8_t *end =
        put_varint(head + 1, step_ns < 0 ? ~((uint64_t)step_ns << 1) : (uint64_t)step_ns << 1);
    end = put_varint(put_varint(end, entry.tag), entry.size);
    text_add_bytes(&writer->block, head, (size_t)(end - head));
    if (entry.size > 0)
        text_add_bytes(&writer->block, bytes, entry.size);
    if (writer->block.length >= BLOCK_FULL_BYTES)
        journal_flush(writer);
}

void journal_add_start(struct journal_writer *writer, int64_t at_ns,
                       const struct journal_start *start)
{
    struct text bytes = { 0 };
    journal_start_write(start, &bytes);
    journal_add(writer, entry_of(ENTRY_START, at_ns, 0, bytes.length), bytes.data);
    journal_flush(writer);
    free(bytes.data);
}

void journal_flush(struct journal_writer *writer)
{
    size_t size = writer->block.length;
    if (size == 0)
        return;
    uLongf packed_size = compressBound(size);
    uint8_t *block = allocate(BLOCK_HEAD_BYTES + packed_size, 1),
            *packed = block + BLOCK_HEAD_BYTES;
    if (compress2(packed, &packed_size, (const Bytef *)writer->block.data, size, Z_BEST_SPEED) !=
        Z_OK)
        memory_exhausted();
    block_head_write(block, packed_size, size);
    store(writer, block, BLOCK_HEAD_BYTES + packed_size);
    free(block);
    writer->block.length = 0;
}

bool journal_close(struct journal_writer *writer, struct error *error)
{
    if (!writer->path)
        return true;
    journal_flush(writer);
    if (close(writer->fd) != 0 && !writer->problem)
        writer->problem = errno;
    bool whole = !writer->problem || fail_with(error, EXIT_UNSUPPORTED, "cannot write %s: %s",
                                               writer->path, strerror(writer->problem));
    free(writer->path);
    free(writer->block.data);
    *writer = (struct journal_writer){ 0 };
    return whole;
}
