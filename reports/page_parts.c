#include "reports/page_parts.h"

#include <string.h>

#include "bench/core/embedded.h"
#include "bench/core/text.h"
#include "probes/measure/json.h"

#define ASSETS "reports/assets/"
#define FIRST_SCRIPT ASSETS "base.js"

void page_write_assets(FILE *out, const char *folder, const char *ending)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (text_starts(file->path, folder) && text_ends(file->path, ending) &&
            strcmp(file->path, FIRST_SCRIPT) != 0)
            fputs(file->text, out);
}

void page_write_styles(FILE *out)
{
    page_write_assets(out, ASSETS, ".css");
}

/* JSON has '<' only inside strings, where it could end the script element. */
static int write_inert(const char *bytes, size_t size, void *out)
{
    size_t start = 0;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] != '<' && bytes[i] != '>' && bytes[i] != '&')
            continue;
        fwrite(bytes + start, 1, i - start, out);
        fprintf(out, "\\u%04x", (unsigned)bytes[i]);
        start = i + 1;
    }
    fwrite(bytes + start, 1, size - start, out);
    return 0;
}

void page_write_scripts(FILE *out, const json_t *data)
{
    fputs("<script id=\"data\" type=\"application/json\">", out);
    json_write_with(data, write_inert, out, JSON_COMPACT | JSON_REAL_PRECISION(9));
    fputs("</script>\n<script>\n\"use strict\";\n", out);
    fputs(embedded_find(FIRST_SCRIPT)->text, out);
    page_write_assets(out, ASSETS, ".js");
    fputs("showPlots();\n</script>\n", out);
}
