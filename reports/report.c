#include "reports/report.h"

#include "reports/outline.h"

void report_text(FILE *out, const struct findings *findings, bool colour)
{
    struct document document = { 0 };
    outline_run(&document, findings);
    document_write_text(out, &document, colour);
    document_release(&document);
}

void report_html(FILE *out, const struct findings *findings)
{
    struct document document = { 0 };
    outline_run(&document, findings);
    document_write_html(out, &document);
    document_release(&document);
}
