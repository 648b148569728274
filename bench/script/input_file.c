#include "bench/script/input_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/limits.h"

bool input_file_read(const char *path, struct text *text, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail(error, "cannot open %s: %s", path, strerror(errno));

    char block[65536];
    size_t limit = (size_t)LIMIT_INPUT_FILE_MIB << 20, size;
    while (text->length <= limit && (size = fread(block, 1, sizeof block, file)) > 0)
        text_add_bytes(text, block, size);
    int problem = ferror(file) ? errno : 0;
    fclose(file);

    if (!problem && text->length <= limit) {
        text_normalise(text);
        return true;
    }
    free(text->data);
    *text = (struct text){ 0 };
    if (problem)
        return fail(error, "cannot read %s: %s", path, strerror(problem));
    return fail(error, "%s is larger than the limit of %d MiB", path, LIMIT_INPUT_FILE_MIB);
}
