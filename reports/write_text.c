/* A document for a terminal: never wider than 80 columns. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "reports/document.h"
#include "reports/escape.h"

enum { WIDTH = 80, GUTTER = 2, NARROWEST = 6 };

#define SPACES " \t\r\n"
#define BOLD "1"
#define FAINT "2"

struct terminal {
    FILE *out;
    bool colour;
    size_t column;
    size_t owed; /* spaces, written only if something follows them */
};

static const char *const tone_styles[] = {
    [TONE_PLAIN] = NULL, [TONE_GOOD] = "32", [TONE_FAIR] = "33", [TONE_BAD] = "31"
};

static size_t character_bytes(const char *text)
{
    size_t length = 1;
    while ((text[length] & 0xc0) == 0x80)
        length++;
    return length;
}

/* East Asian scripts and emoji take two columns; their first byte tells them well enough. */
static size_t character_width(const char *text)
{
    unsigned char first = (unsigned char)*text;
    return first >= 0xe3 && strncmp(text, REPLACEMENT_CHARACTER, 3) != 0 ? 2 : 1;
}

/* How many of `length` bytes fit in `*width` columns, which becomes the columns that they take. */
static size_t fit(const char *text, size_t length, size_t *width)
{
    size_t bytes = 0, taken = 0;
    while (bytes < length && taken + character_width(text + bytes) <= *width) {
        taken += character_width(text + bytes);
        bytes += character_bytes(text + bytes);
    }
    *width = taken;
    return bytes;
}

static size_t width_of(const char *text, size_t length)
{
    size_t width = SIZE_MAX;
    fit(text, length, &width);
    return width;
}

static void put(struct terminal *terminal, const char *text, size_t length, const char *style)
{
    if (length == 0)
        return;
    fprintf(terminal->out, "%*s", (int)terminal->owed, "");
    terminal->column += terminal->owed + width_of(text, length);
    terminal->owed = 0;
    if (terminal->colour && style)
        fprintf(terminal->out, "\033[%sm", style);
    for (const char *at = text; at < text + length; at += character_bytes(at)) {
        if (control_length(at))
            fputc('?', terminal->out);
        else
            fwrite(at, 1, character_bytes(at), terminal->out);
    }
    if (terminal->colour && style)
        fputs("\033[0m", terminal->out);
}

static void end_line(struct terminal *terminal)
{
    fputc('\n', terminal->out);
    terminal->column = terminal->owed = 0;
}

/* A number and its unit are one word. */
static size_t word_length(const char *text)
{
    static const char *const units[] = { " ms", " s", " bit/s", " kbit/s", " Mbit/s" };
    size_t length = strcspn(text, SPACES);
    const char *next = text + length;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_starts(next, units[i]) && strchr(" .,:;)", next[strlen(units[i])]))
            return length + 1 + strcspn(next + 1, SPACES);
    return length;
}

static void put_wrapped(struct terminal *terminal, const char *text, size_t indent,
                        const char *style)
{
    /* A command on a last line of its own is there to be pasted, so it stays whole. */
    const char *command = strstr(text, "\n    lagbench ");
    const char *end = command ? command : text + strlen(text);
    for (text += strspn(text, SPACES); text < end; text += strspn(text, SPACES)) {
        size_t width = WIDTH - indent;
        size_t length = fit(text, word_length(text), &width);
        if (terminal->column + terminal->owed + width > WIDTH) {
            end_line(terminal);
            terminal->owed = indent;
        }
        put(terminal, text, length, style);
        terminal->owed = 1;
        text += length;
    }
    end_line(terminal);
    if (command) {
        terminal->owed = indent;
        put(terminal, text, strlen(text), style);
        end_line(terminal);
    }
}

static void put_field(struct terminal *terminal, const char *text, size_t width, bool right,
                      const char *style)
{
    size_t length = strlen(text), taken = width_of(text, length);
    bool cut = taken > width;
    if (cut) {
        taken = width - 1;
        length = fit(text, length, &taken);
        taken++;
    }
    terminal->owed += right ? width - taken : 0;
    put(terminal, text, length, style);
    if (cut)
        put(terminal, "…", strlen("…"), style);
    terminal->owed += (right ? 0 : width - taken) + GUTTER;
}

static char *cell_text(const struct cell *cell)
{
    return text_format("%s%s%s%s", cell->text, cell->detail ? " " : "",
                       cell->detail ? cell->detail : "", cell->best ? " *" : "");
}

/* A width of 0 leaves the column out. */
static size_t *measure_columns(const struct block *table)
{
    size_t *widths = allocate(table->column_count, sizeof *widths);
    size_t total = 0;
    for (size_t c = 0; c < table->column_count; c++) {
        if (!(table->columns[c].shown & IN_TEXT))
            continue;
        widths[c] = width_of(table->columns[c].heading, strlen(table->columns[c].heading));
        for (size_t i = c; i < table->cell_count; i += table->column_count) {
            char *text = cell_text(&table->cells[i]);
            size_t width = width_of(text, strlen(text));
            widths[c] = width > widths[c] ? width : widths[c];
            free(text);
        }
        total += widths[c] ? widths[c] + GUTTER : 0;
    }
    /* Names are cut short first, then columns go from the right; a number is never cut. */
    for (size_t last = table->column_count; total > WIDTH + GUTTER && last > 0;) {
        size_t *widest = NULL;
        for (size_t c = 0; c < last; c++)
            if (!table->columns[c].numeric && widths[c] > (widest ? *widest : 3 * NARROWEST))
                widest = &widths[c];
        if (widest) {
            --*widest;
            total--;
        } else if (widths[--last]) {
            total -= widths[last] + GUTTER;
            widths[last] = 0;
        }
    }
    return widths;
}

static void put_table(struct terminal *terminal, const struct block *table)
{
    size_t *widths = measure_columns(table);
    for (size_t c = 0; c < table->column_count; c++)
        if (widths[c])
            put_field(terminal, table->columns[c].heading, widths[c], table->columns[c].numeric,
                      FAINT);
    if (terminal->column)
        end_line(terminal);
    terminal->owed = 0;
    for (size_t row = 0; row < table->cell_count; row += table->column_count) {
        for (size_t c = 0; c < table->column_count; c++) {
            const struct cell *cell = &table->cells[row + c];
            char *text = cell_text(cell);
            if (widths[c])
                put_field(terminal, text, widths[c], table->columns[c].numeric,
                          cell->best ? BOLD : tone_styles[cell->tone]);
            free(text);
        }
        end_line(terminal);
    }
    free(widths);
}

static void put_cell(struct terminal *terminal, const struct block *block, const struct cell *cell)
{
    const char *style = tone_styles[cell->tone];
    if (block->kind == BLOCK_LIST) {
        const char *tag = cell->detail ? cell->detail : "-";
        size_t width = WIDTH / 4;
        put(terminal, tag, fit(tag, strlen(tag), &width), style);
        terminal->owed = 1;
        put_wrapped(terminal, cell->text, width + 1, NULL);
        return;
    }
    if (cell->detail) {
        char *line = text_format("%s: %s", cell->detail, cell->text);
        put_wrapped(terminal, line, GUTTER, NULL);
        free(line);
        return;
    }
    if (block->kind == BLOCK_HEADING)
        style = BOLD;
    else if (block->kind == BLOCK_NOTE)
        style = FAINT;
    put_wrapped(terminal, cell->text, 0, style);
}

void document_write_text(FILE *out, const struct document *document, bool colour)
{
    struct terminal terminal = { .out = out, .colour = colour };
    put_wrapped(&terminal, document->title, 0, BOLD);
    if (document->subtitle.data)
        put_wrapped(&terminal, document->subtitle.data, 0, FAINT);
    bool under_heading = false;
    for (const struct block *block = document->first; block; block = block->next) {
        if (!(block->shown & IN_TEXT) || block->cell_count == 0)
            continue;
        if (!under_heading && block->kind != BLOCK_TEXT)
            end_line(&terminal);
        under_heading = block->kind == BLOCK_HEADING;
        if (block->column_count > 0)
            put_table(&terminal, block);
        else
            for (size_t i = 0; i < block->cell_count; i++)
                put_cell(&terminal, block, &block->cells[i]);
    }
}
