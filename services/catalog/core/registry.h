#pragma once

#include "services/catalog/core/entries.h"

/* Commits what `build` makes of the request message `in`, which is its context. */
MUST_USE status registry_commit(core_request request, record_builder build,
                                const ProtobufCMessage *in, const char *request_id);

/* Fails with ALREADY_EXISTS if a metalake (for NO_PARENT) or a catalog has the name. */
MUST_USE status registry_check_free(const state *registry, uint64_t parent_id, const char *name);
