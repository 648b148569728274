/* What libFuzzer targets share. Each NAME.c here is one, and seeds.py holds its inputs. */
#ifndef LAGBENCH_TESTS_FUZZ_H
#define LAGBENCH_TESTS_FUZZ_H

#include <stdint.h>
#include <stdlib.h>

#include "bench/core/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A parser must either succeed, or say why not. */
static inline bool checked(bool parsed, const struct error *error)
{
    if (!parsed && (error->status != EXIT_BAD_INPUT || !error->message[0]))
        abort();
    return parsed;
}

#endif
