/*
 * glibc's streams call read and write directly, past any preloaded library. They do so through
 * tables of functions that it exports, so we put ours in the places of those two.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/drivers/preload/descriptors.h"
#include "bench/drivers/preload/hooks.h"
#include "bench/drivers/preload/outbox.h"

enum { TABLE_ENTRIES = 21 };

static ssize_t (*original_write)(FILE *stream, const void *bytes, ssize_t size);

static ssize_t stream_read(FILE *stream, void *bytes, ssize_t size)
{
    return read(fileno(stream), bytes, (size_t)size);
}

static ssize_t stream_write(FILE *stream, const void *bytes, ssize_t size)
{
    /* The original keeps track of the position in a file. */
    if (descriptor_kind(fileno(stream)) == DESCRIPTOR_FILE)
        return original_write(stream, bytes, size);
    ssize_t done = 0;
    while (done < size) {
        ssize_t written = write(fileno(stream), (const char *)bytes + done, (size_t)(size - done));
        if (written < 0) {
            stream->_flags |= _IO_ERR_SEEN;
            break;
        }
        done += written;
    }
    return done;
}

static bool replace(const char *table_name, const void *original, void *ours)
{
    void **table = dlsym(RTLD_NEXT, table_name);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; table && original && i < TABLE_ENTRIES; i++) {
        char *start = (char *)&table[i] - (uintptr_t)&table[i] % page;
        if (table[i] == original && mprotect(start, page, PROT_READ | PROT_WRITE) == 0) {
            table[i] = ours;
            return true;
        }
    }
    return false;
}

static bool redirect(const char *table_name)
{
    return replace(table_name, dlsym(RTLD_NEXT, "_IO_file_read"), (void *)stream_read) &&
           replace(table_name, (void *)original_write, (void *)stream_write);
}

void stdio_redirect(void)
{
    original_write = (__typeof__(original_write))dlsym(RTLD_NEXT, "_IO_file_write");
    if (!redirect("_IO_file_jumps") || !redirect("_IO_wfile_jumps"))
        outbox_warn("has a libc whose streams lagbench cannot follow: what it reads with fread or "
                    "fgets from pipes and /dev/urandom will not repeat");
}
