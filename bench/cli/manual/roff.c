#include "bench/cli/manual/manual.h"
#include "bench/cli/manual/reference.h"

/* Hyphens and quotes are spelt out, so that what is copied from the page works in a shell. */
static void write_escaped(FILE *out, const char *text)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
    };
    for (const char *at = text; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", out);
        if (byte < 128 && escapes[byte])
            fputs(escapes[byte], out);
        else
            fputc(byte, out);
    }
}

static void write_between(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    write_escaped(out, text);
    fputs(after, out);
}

static void heading(FILE *out, const char *text)
{
    write_between(out, ".SS ", text, "\n");
}

static void paragraph(FILE *out, const char *text)
{
    write_between(out, ".PP\n", text, "\n");
}

static void code(FILE *out, const char *lines)
{
    write_between(out, ".PP\n.RS 4\n.EX\n", lines, "\n.EE\n.RE\n");
}

/* A table becomes a list of tagged paragraphs, which needs no head and fits any width. */
static void table(FILE *out, const char *const *columns)
{
    (void)out;
    (void)columns;
}

static void row(FILE *out, const char *const *columns, const char *const *cells)
{
    write_between(out, ".TP\n\\fB", cells[0], "\\fR\n");
    write_between(out, "", cells[1], "\n");
    for (size_t i = 2; columns[i]; i++) {
        if (*cells[i]) {
            fprintf(out, "%s%s: ", i == 2 ? ".br\n" : "", columns[i]);
            write_between(out, "", cells[i], ".\n");
        }
    }
}

static const struct markup roff = { heading, paragraph, code, table, row };

void manual_man_page(FILE *out)
{
    fputs(".\\\" -*- coding: UTF-8 -*-\n"
          ".TH LAGBENCH 1 \"\" \"lagbench " LAGBENCH_VERSION "\" \"User Commands\"\n"
          ".nr HY 0\n.nh\n.ad l\n"
          ".SH NAME\n"
          "lagbench \\- test multiplayer games on emulated WiFi, Bluetooth and cellular networks\n"
          ".SH SYNOPSIS\n"
          ".B lagbench\n.I COMMAND\n.RI [ OPERAND ...]\n.RI [ FLAG ...]\n"
          ".SH DESCRIPTION\n",
          out);
    paragraph(out, "A Lua scenario describes a network. lagbench plays reference peers through it "
                   "in simulated time, or unmodified programs in real or virtual time, and reports "
                   "what the players felt and why.");
    reference_overview(out, &roff);
    fputs(".SH COMMANDS\n", out);
    reference_commands(out, &roff);
    fputs(".SH SETTINGS\n", out);
    reference_settings(out, &roff);
    fputs(".SH EXIT STATUS\n", out);
    reference_exit_statuses(out, &roff);
    fputs(".SH FILES\n", out);
    paragraph(out, "Under the prefix of the installation, share/doc/lagbench holds the full manual "
                   "and share/lagbench/luals the definitions for the Lua language server.");
}
