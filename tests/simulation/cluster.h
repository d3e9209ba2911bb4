/* The catalog and compactor processes, and the network between them and their clients. */
#pragma once

#include "lib/journal/relay.h"
#include "services/compactor/compactor.h"
#include "tests/simulation/machine.h"

enum { CATALOG_COUNT = 3, COMPACTOR_COUNT = 2, NODE_COUNT = CATALOG_COUNT + COMPACTOR_COUNT };

typedef struct {
    process self;
    journal *log; /* A catalog's, once it has started. */
    relay *router;
    uint64_t replica_id;
    compactor *compactor; /* A compactor's. */
} node;

/* The catalogs come first. */
node *cluster_node(int index);
/* Starts a new process in the place of one that has crashed, or that has never run. */
void cluster_revive(int index);

/* Runs `serve` on a thread of the node, and waits for its answer as a client would. Without one by
 * the deadline, the outcome is COMMIT_STATE_UNKNOWN, and `argument` may still be in use. */
MUST_USE status cluster_call(node *server, int64_t within_ms,
                             status (*serve)(node *server, const call *caller, void *argument),
                             void *argument);
