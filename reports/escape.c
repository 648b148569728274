#include "reports/escape.h"

#include <stdbool.h>
#include <string.h>

size_t control_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x20 || bytes[0] == 0x7f)
        return 1;
    if (bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] < 0xa0)
        return 2;
    return bytes[0] == 0xef && bytes[1] == 0xbf && bytes[2] >= 0xbe ? 3 : 0;
}

/* Writes one byte, or what stands for a control character, and returns what follows. */
static const char *write_plain(FILE *out, const char *text)
{
    size_t length = control_length(text);
    if (length == 0)
        fputc(*text, out);
    else
        fputs(strchr("\t\r\n", *text) ? " " : REPLACEMENT_CHARACTER, out);
    return text + (length ? length : 1);
}

void write_markup(FILE *out, const char *text)
{
    static const char special[] = "&<>\"'\n";
    static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "&#10;" };
    while (*text) {
        const char *found = strchr(special, *text);
        if (found) {
            fputs(entities[found - special], out);
            text++;
        } else {
            text = write_plain(out, text);
        }
    }
}

static bool is_alphanumeric(char byte)
{
    return (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

void write_markdown(FILE *out, const char *text)
{
    const char *start = text;
    while (*text) {
        bool inside_word = text > start && is_alphanumeric(text[-1]) && is_alphanumeric(text[1]);
        bool opens_list = text == start && strchr("+-=", *text) && text[1] == ' ';
        if (strchr("&<>", *text)) {
            write_markup(out, (char[]){ *text++, '\0' });
            continue;
        }
        if (strchr("\\`*[]|~#$", *text) || (*text == '_' && !inside_word) || opens_list)
            fputc('\\', out);
        text = write_plain(out, text);
    }
}

void write_csv_field(FILE *out, const char *text)
{
    const char *first = text + strspn(text, " \t\r\n");
    bool formula = *first && strchr("=+-@", *first);
    bool quoted = formula || strpbrk(text, ",;\"");
    fputs(formula ? "\"'" : quoted ? "\"" : "", out);
    while (*text) {
        if (*text == '"')
            fputc('"', out);
        text = write_plain(out, text);
    }
    if (quoted)
        fputc('"', out);
}
