/* For the targets of `analyze`'s readers, which go all the way to the rendered report. */
#ifndef LAGBENCH_TESTS_FUZZ_ANALYSIS_H
#define LAGBENCH_TESTS_FUZZ_ANALYSIS_H

#include <stdio.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/analyze/analyze_file.h"
#include "reports/report.h"
#include "tests/fuzz/fuzz.h"

struct memory_source {
    struct source source;
    const uint8_t *data;
    size_t size;
};

/* In small pieces, as from a pipe. */
static size_t read_memory(struct source *source, uint8_t *into, size_t size)
{
    struct memory_source *memory = CONTAINER_OF(source, struct memory_source, source);
    size = size < memory->size ? size : memory->size;
    size = size < 501 ? size : 501;
    if (size > 0) {
        memcpy(into, memory->data, size);
        memory->data += size;
        memory->size -= size;
    }
    return size;
}

static int fuzz_analysis(const uint8_t *data, size_t size)
{
    struct memory_source memory = { .source.read = read_memory, .data = data, .size = size };
    struct warnings warnings = { 0 };
    struct error error = { 0 };
    struct analysis analysis;
    bool rendered = size % 8 == 0; /* it is slow */
    analysis_start(&analysis, &(struct analysis_options){ .plots = rendered, .block_samples = 256 },
                   &warnings);
    if (checked(analyze_source(&(struct analyze_request){ 0 }, &memory.source, &analysis, &error),
                &error) &&
        rendered) {
        FILE *nowhere = fopen("/dev/null", "w");
        json_object_set_new(analysis.findings.result, "driver", json_string("analyze"));
        report_text(nowhere, &analysis.findings, NULL, false);
        report_html(nowhere, &analysis.findings, NULL);
        fclose(nowhere);
    }
    analysis_release(&analysis);
    warnings_clear(&warnings);
    source_close(&memory.source);
    return 0;
}

#endif
