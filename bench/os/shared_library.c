#include "bench/os/shared_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "bench/core/memory.h"

static bool refuse(const char *soname, struct error *error)
{
    shortage_check(errno);
    return fail_with(error, EXIT_UNSUPPORTED,
                     "this needs the library %s, which did not load (%s); install the package "
                     "that has it",
                     soname, dlerror());
}

bool shared_library_load(const char *soname, const char *const *names, void *table,
                         struct error *error)
{
    void *first;
    memcpy(&first, table, sizeof first);
    if (first)
        return true;
    errno = 0;
    void *library = dlopen(soname, RTLD_LAZY);
    if (!library)
        return refuse(soname, error);
    size_t count = 0;
    while (names[count])
        count++;
    /* Backwards, so that the first pointer is set only in a whole table. */
    while (count-- > 0) {
        void *function = dlsym(library, names[count]);
        if (!function)
            return refuse(soname, error);
        memcpy((char *)table + count * sizeof function, &function, sizeof function);
    }
    return true;
}
