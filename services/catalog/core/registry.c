#include "services/catalog/core/registry.h"

status registry_commit(core_request request, record_builder build, const ProtobufCMessage *in,
                       const char *request_id) {
    commit_order order = {.build = build, .context = &(registry_order){request, in}};
    TRY(request_key_of(request, request_id, &in, 1, &order.key));
    return journal_commit(journals_registry(request.core->journals), request.call, order,
                          request.memory, &(commit_receipt){0});
}

status registry_check_free(const state *registry, uint64_t parent_id, StoredEntry__KindCase kind,
                           const char *name) {
    REQUIRE(directory_find(&registry->entries, parent_id, name_group_of(kind), name) == NULL,
            ALREADY_EXISTS, "%s already exists: %s", kind_title(kind), name);
    return OK;
}

status registry_read_rights(core_request request, const char *metalake, rights *out) {
    const state *registry = NULL;
    TRY(core_read_registry(request, &registry));
    return rights_in(request, registry, metalake, out);
}
