#include "bench/drivers/namespaces/libnl.h"

struct libnl_calls libnl;

bool libnl_load(struct error *error)
{
    return LIBRARY_LOAD(NL_ROUTE_SONAME, LIBNL_CALLS, &libnl, error);
}
