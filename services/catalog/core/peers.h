/* The replicas that `--peers` names. Nothing is sent to any other address. */
#pragma once

#include "lib/journal/relay.h"
#include "protos/growler/v1/maintenance.pb-c.h"

typedef struct peers peers;

/* Keeps the relay's peers at every address that the names have. All three must outlive it. */
MUST_USE status peers_new(relay *router, text_list names, const char *service_token, peers **out);
void peers_free(peers *self);

/* Fails as a relay_order's `send` does. */
MUST_USE status peers_forward(const peer_link *link, const call *caller,
                              const ApiForwardRequest *in, arena *memory, ApiForwardResponse **out);
