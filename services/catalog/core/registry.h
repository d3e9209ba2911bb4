#pragma once

#include "services/catalog/core/entries.h"

/* The context of a builder that registry_commit runs. */
typedef struct {
    core_request request;
    const void *in;
} registry_order;

/* Commits what `build` makes of the request message `in`. */
MUST_USE status registry_commit(core_request request, record_builder build,
                                const ProtobufCMessage *in, const char *request_id);
MUST_USE status registry_commit_noting(core_request request, record_builder build,
                                       const ProtobufCMessage *in, const char *request_id,
                                       commit_receipt *out);
/* For a builder with a context of its own. It may run twice. */
MUST_USE status registry_submit(core_request request, commit_order order, commit_receipt *out);

/* Fails with ALREADY_EXISTS if a sibling of that kind has the name. */
MUST_USE status registry_check_free(const state *registry, uint64_t parent_id,
                                    StoredEntry__KindCase kind, const char *name);

/* The requester's rights in the registry as it is now. */
MUST_USE status registry_read_rights(core_request request, const char *metalake, rights *out);
