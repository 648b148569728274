/*
 * Libraries that are loaded when first needed. Those that few commands use bring some twenty
 * others with them, and loading them all would take longer than a short simulation does.
 *
 *   #define ZIP_CALLS(CALL) CALL(zip_open) CALL(zip_close)
 *   static struct { ZIP_CALLS(LIBRARY_CALL_MEMBER) } zip;
 *   ... LIBRARY_LOAD(ZIP_SONAME, ZIP_CALLS, &zip, error) && zip.zip_open(path) ...
 */
#ifndef LAGBENCH_OS_SHARED_LIBRARY_H
#define LAGBENCH_OS_SHARED_LIBRARY_H

#include "bench/core/error.h"

#define LIBRARY_CALL_MEMBER(name) __typeof__(name) *(name);
#define LIBRARY_CALL_NAME(name) #name,
#define LIBRARY_LOAD(soname, calls, table, error) \
    shared_library_load(soname, (const char *const[]){ calls(LIBRARY_CALL_NAME) NULL }, table, \
                        error)

/* Fills `table`, which holds a pointer for each name, unless that is done already. */
bool shared_library_load(const char *soname, const char *const *names, void *table,
                         struct error *error);

#endif
