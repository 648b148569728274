#include "bench/script/built_in.h"

#include <stdlib.h>
#include <string.h>

#define FOLDER "scenarios/"

const struct embedded_file *built_in_scenario(size_t index)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (text_starts(file->path, FOLDER) && index-- == 0)
            return file;
    return NULL;
}

char *built_in_name(const struct embedded_file *file)
{
    const char *name = file->path + strlen(FOLDER);
    return text_copy_part(name, strlen(name) - strlen(".lua"));
}

const struct embedded_file *built_in_find(const char *name)
{
    char *path = text_format(FOLDER "%s.lua", name);
    const struct embedded_file *file;
    for (size_t i = 0; (file = built_in_scenario(i)) && !text_same(file->path, path);)
        i++;
    free(path);
    return file;
}

void built_in_offer_names(struct hint *hint)
{
    const struct embedded_file *file;
    for (size_t i = 0; (file = built_in_scenario(i)); i++) {
        char *name = built_in_name(file);
        hint_offer(hint, name);
        free(name);
    }
}

char *built_in_summary(const struct embedded_file *file)
{
    struct text comment = { 0 };
    text_add_bytes(&comment, "", 0);
    for (const char *line = file->text; text_starts(line, "-- ");) {
        size_t length = strcspn(line, "\n");
        text_add(&comment, "%.*s ", (int)length - 3, line + 3);
        line += length + (line[length] != '\0');
    }
    char *end = strstr(comment.data, ". ");
    if (end)
        *end = '\0';
    return comment.data;
}
