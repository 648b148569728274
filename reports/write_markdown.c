/* A document as GitHub's Markdown, for a pull request or a job's summary. */
#include <string.h>

#include "reports/document.h"
#include "reports/escape.h"

static void write_between(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    write_markdown(out, text);
    fputs(after, out);
}

static void write_table(FILE *out, const struct block *table)
{
    for (size_t c = 0; c < table->column_count; c++)
        if (table->columns[c].shown & IN_MARKDOWN)
            write_between(out, "| ", table->columns[c].heading, " ");
    fputs("|\n", out);
    for (size_t c = 0; c < table->column_count; c++)
        if (table->columns[c].shown & IN_MARKDOWN)
            fputs(table->columns[c].numeric ? "|--:" : "|---", out);
    fputs("|\n", out);
    for (size_t row = 0; row < table->cell_count; row += table->column_count) {
        for (size_t c = 0; c < table->column_count; c++) {
            const struct cell *cell = &table->cells[row + c];
            if (!(table->columns[c].shown & IN_MARKDOWN))
                continue;
            bool bold = (cell->best || cell->heads) && cell->text[0];
            write_between(out, bold ? "| **" : "| ", cell->text, bold ? "** " : " ");
            if (cell->best)
                fputs("★ ", out);
            if (cell->detail)
                write_between(out, "(", cell->detail, ") ");
        }
        fputs("|\n", out);
    }
}

/* The fence is longer than any run of backticks inside it. */
static void write_code(FILE *out, const char *text)
{
    size_t fence = 3;
    for (const char *at = text; *at; at++)
        if (strspn(at, "`") >= fence)
            fence = strspn(at, "`") + 1;
    for (size_t i = 0; i < fence; i++)
        fputc('`', out);
    fputs("sh\n", out);
    for (const char *at = text; *at; at++)
        fputc(*at != '\n' && control_length(at) == 1 ? ' ' : *at, out);
    fputc('\n', out);
    for (size_t i = 0; i < fence; i++)
        fputc('`', out);
    fputc('\n', out);
}

static void write_cell(FILE *out, enum block_kind kind, const struct cell *cell, bool first)
{
    if (kind == BLOCK_HEADING) {
        write_between(out, "## ", cell->text, "\n");
    } else if (kind == BLOCK_CODE) {
        write_code(out, cell->text);
    } else if (kind == BLOCK_VERDICT && first) {
        write_between(out, "**", cell->text, "**\n\n");
    } else if (kind == BLOCK_LIST || kind == BLOCK_FIGURES || cell->detail) {
        fputs("- ", out);
        if (cell->detail)
            write_between(out, "**", cell->detail, ":** ");
        write_between(out, "", cell->text, "\n");
    } else {
        write_between(out, "", cell->text, "\n");
    }
}

void document_write_markdown(FILE *out, const struct document *document)
{
    write_between(out, "# ", document->title, "\n");
    if (document->subtitle.data)
        write_between(out, "\n", document->subtitle.data, "\n");
    for (const struct block *block = document->first; block; block = block->next) {
        if (!(block->shown & IN_MARKDOWN) || block->cell_count == 0)
            continue;
        fputc('\n', out);
        if (block->column_count > 0)
            write_table(out, block);
        else
            for (size_t i = 0; i < block->cell_count; i++)
                write_cell(out, block->kind, &block->cells[i], i == 0);
    }
}
