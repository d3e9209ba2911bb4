/* A fold takes long, and a busy root is rolled many times meanwhile. This brings a fold up to such
 * a root: its directory and keys, and then the root's log from where it ends (invariant 8). */
#pragma once

#include "lib/journal/root.h"

/* Whether a checkpoint, as it was offered, is a new fold into segments. `seen` may be NULL. */
bool rebase_suits(const checkpoint *offer, const root *seen);

/* Whether such an offer is of an earlier generation, and no fold of that one or a later is in. */
bool rebase_is_possible(const checkpoint *offer, const root *later);

/* Makes such an offer one for `later`, whose bytes those are, and reads the log segments that it
 * lacks. Its new bytes live in the arena. It may be rebased again. */
MUST_USE status rebase_offer(checkpoint *offer, const root *later, slice later_bytes,
                             const segment_store *store, arena *memory);
