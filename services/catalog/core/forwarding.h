/* A commit may be run by another replica (lib/journal/relay.h). The caller's whole request goes
 * there, and that replica authenticates, authorises, audits and answers it as one of its own. */
#pragma once

#include "protos/growler/v1/maintenance.pb-c.h"
#include "services/catalog/core/api.h"

/* Sending. A front end asks for this before a handler that makes one commit, and changes nothing
 * else. Unless it is NULL, the front end puts in it the request as it came. */
ApiForwardRequest *core_allow_forwarding(core_request request);
/* After the handler. If there is one, it stands in for whatever the handler returned. */
const ApiForwardResponse *core_peer_answer(core_request request);

/* Receiving. */
uint64_t core_replica_id(const core *self);
/* Has `serve` run the request as coming from `caller`, unless it is declined. A failure means that
 * nothing was run. */
typedef void (*forwarded_server)(void *context, peer caller);
MUST_USE status core_serve_forwarded(core *self, const call *caller, arena *memory,
                                     const ApiForwardRequest *in, forwarded_server serve,
                                     void *context, ApiForwardResponse *out);
