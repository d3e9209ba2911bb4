/* Deletes the segments that no root can name again (invariant 8). */
#pragma once

#include "lib/journal/root.h"

/* Whether a root that was once current proves that. Each later root names only its predecessor's
 * segments and those built from its predecessor, so the answer stays true however old `seen` is. */
bool collection_may_delete(const root *seen, const char *name);

MUST_USE status collection_run(const root *seen, const segment_store *store);
