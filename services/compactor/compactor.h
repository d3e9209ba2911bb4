/* Follows every root of a store, as a reader, and offers a checkpoint when a log is half full.
 * It never writes a root, and nothing depends on it for correctness (invariant 8). Thread-safe. */
#pragma once

#include "lib/rpc/client.h"
#include "lib/service/exposure.h"
#include "lib/store/store.h"
#include "protos/growler/v1/compactor.pb-c.h"

typedef struct compactor compactor;

/* Starts its rounds. The cloud client and the channel to a catalog process must outlive it. */
MUST_USE status compactor_new(cloud_client *cloud, rpc_channel *catalog, const char *store_url,
                              compactor **out);
/* With `drain_ms`, it first spends up to that long on the derived files that are due. */
void compactor_drain_when_freed(compactor *self, int64_t drain_ms);
void compactor_free(compactor *self);

MUST_USE status compactor_list_roots(compactor *self, const call *caller, arena *memory,
                                     ApiListRootsResponse *out);
MUST_USE status compactor_compact(compactor *self, const call *caller, const char *catalog,
                                  arena *memory, ApiRootStatus **out);

/* With authentication, only an administrator may call. */
MUST_USE status compactor_check_caller(compactor *self, const call *caller, arena *memory,
                                       peer from);
