/* Shows that a store's conditional writes hold when writers race. */
#pragma once

#include "lib/store/store.h"

enum { RACE_WRITERS = 8 };

/* In each round, RACE_WRITERS make one kind of write at once to a scratch object, on the same
 * condition. STORAGE_REFUSED unless exactly one lands each time, and the object holds its bytes. */
MUST_USE status store_race(const store_access *access, const char *store_url, store_traits traits,
                           int write_kind, int rounds);
