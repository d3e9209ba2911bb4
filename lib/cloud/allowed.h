/* Holds a request that is to be signed to the names that keep it within its location. */
#pragma once

#include "lib/base/properties.h"

/* `names` has commas between them, and `what` is "header" or "query parameter". */
MUST_USE status allowed_check(arena *memory, properties given, const char *names, const char *what);
