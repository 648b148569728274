/* The built-in kinds of medium. */
#include "bench/media/medium.h"

extern const struct medium_kind link_kind;
extern const struct medium_kind wifi_medium;

const struct medium_kind *const medium_kinds[] = {
    &link_kind,
    &wifi_medium,
    NULL,
};
