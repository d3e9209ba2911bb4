#pragma once

#include "lib/rpc/client.h"
#include "lib/state/state.h"

/* Has the catalog expire the snapshots of each table that a retention policy covers, and purge or
 * forget each dropped table whose time is up. Goes on past a failure, and returns the last. `name`
 * is `METALAKE.CATALOG`. It starts at the entry `next_id`, and leaves that where it stopped. */
MUST_USE status retention_sweep(rpc_channel *catalog, const call *caller, const state *registry,
                                const char *name, const state *current, uint64_t *next_id);
