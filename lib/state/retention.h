#pragma once

#include "lib/state/state.h"

/* The enabled retention policy that is attached nearest to the entry, or NULL. Of several on one
 * object, the one that keeps snapshots longest. */
const StoredRetentionRule *retention_of(const state *registry, const state *catalog,
                                        const StoredEntry *entry);
