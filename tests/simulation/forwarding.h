/* The product's relay, and a faulty network between the catalogs. */
#pragma once

#include "tests/simulation/cluster.h"
#include "tests/simulation/truth.h"

/* Whether catalogs that start from now on have peers. */
void forwarding_enable(bool has_peers);
void forwarding_set_faults(int percent);

/* On a thread of the catalog, as it starts. */
MUST_USE relay *forwarding_new_relay(uint64_t replica_id);

/* What a catalog does with a client's transfer. It checks the answer against the truth. */
MUST_USE status forwarding_transfer(node *server, const call *caller, attempt *sent,
                                    request_key key);
