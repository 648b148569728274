#include "reports/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "probes/judge/analysis_headline.h"
#include "probes/judge/run_headline.h"
#include "probes/judge/sweep_headline.h"
#include "probes/measure/json.h"
#include "reports/figures.h"
#include "reports/outline.h"

enum report_kind report_kind(const json_t *result)
{
    if (json_is_boolean(json_object_get(result, "found")))
        return REPORT_HUNT;
    if (json_object_get(result, "summary") || json_object_get(result, "runs"))
        return REPORT_COMPARISON;
    return json_object_get(result, "kind") ? REPORT_ANALYSIS : REPORT_RUN;
}

const char *report_kind_name(enum report_kind kind)
{
    static const char *const names[] = { "a run", "a comparison", "an analysis", "a hunt" };
    return names[kind];
}

static struct block *verdict_of(const struct document *document)
{
    struct block *block = document->first;
    while (block && block->kind != BLOCK_VERDICT)
        block = block->next;
    return block;
}

/* The headline takes the place of a first sentence that it includes, or else goes above it. */
static void lead_with_headline(struct document *document, const json_t *result)
{
    struct block *verdict = verdict_of(document);
    const char *text = headline_text(result);
    if (!verdict || !text[0])
        return;
    /* A level is that of the worst run, which may be of a rival that the choice turns down. */
    bool chosen = verdict->chooses && text_starts(text, verdict->cells[0].text);
    if (verdict->cell_count && strstr(text, verdict->cells[0].text)) {
        free(verdict->cells[0].text);
        verdict->cells[0].text = text_copy(text);
    } else {
        struct cell headline = *block_add(verdict, "%s", text);
        memmove(verdict->cells + 1, verdict->cells, (verdict->cell_count - 1) * sizeof headline);
        verdict->cells[0] = headline;
    }
    if (!chosen)
        verdict->cells[0].tone = tone_of_level(headline_level(result));
}

static struct document outline(const struct findings *findings, const struct comparison *comparison)
{
    struct document document = { 0 };
    enum report_kind kind = report_kind(findings->result);
    if (comparison)
        outline_comparison(&document, findings, comparison);
    else if (kind == REPORT_HUNT)
        outline_hunt(&document, findings->result);
    else
        (kind == REPORT_RUN ? outline_run : outline_analysis)(&document, findings);
    lead_with_headline(&document, findings->result);
    return document;
}

/* What its report would say first, with no headline. Free the text. */
static struct cell first_sentence(json_t *result, const struct comparison *comparison)
{
    struct document document = outline(&(struct findings){ result, NULL }, comparison);
    const struct block *verdict = verdict_of(&document);
    struct cell first = verdict && verdict->cell_count ? verdict->cells[0] : (struct cell){ 0 };
    first.text = text_copy(first.text ? first.text : "");
    document_release(&document);
    return first;
}

static void add_sweep_headline(json_t *result, const struct comparison *comparison)
{
    char *verdict = first_sentence(result, comparison).text;
    sweep_headline_set(result, comparison, verdict);
    free(verdict);
}

static void add_analysis_headline(json_t *result)
{
    struct cell first = first_sentence(result, NULL);
    headline_set(result, first.tone == TONE_FAIR ? LEVEL_FAIR : LEVEL_UNKNOWN, "%s", first.text);
    free(first.text);
}

void report_add_headline(json_t *result, const struct comparison *comparison)
{
    if (headline_text(result)[0])
        return;
    if (comparison)
        add_sweep_headline(result, comparison);
    else if (report_kind(result) == REPORT_RUN)
        run_headline_set(result);
    else if (report_kind(result) == REPORT_ANALYSIS)
        analysis_headline_set(result);
    else
        add_analysis_headline(result);
}

void report_text(FILE *out, const struct findings *findings, const struct comparison *comparison,
                 bool colour)
{
    struct document document = outline(findings, comparison);
    document_write_text(out, &document, colour);
    document_release(&document);
}

void report_html(FILE *out, const struct findings *findings, const struct comparison *comparison)
{
    struct document document = outline(findings, comparison);
    document_write_html(out, &document);
    document_release(&document);
}

void report_markdown(FILE *out, const struct findings *findings,
                     const struct comparison *comparison)
{
    struct document document = outline(findings, comparison);
    document_write_markdown(out, &document);
    document_release(&document);
}

bool report_json(FILE *out, const struct findings *findings, const struct comparison *comparison,
                 struct error *error)
{
    if (!comparison)
        json_write(findings->result, out, RESULT_JSON_FLAGS);
    else if (!comparison_write(comparison, findings->result, out))
        return fail_with(error, EXIT_UNSUPPORTED, "cannot read the runs back from the disk: %s",
                         strerror(errno));
    fputc('\n', out);
    return true;
}
