#include "services/catalog/core/registry.h"

status registry_commit(core_request request, record_builder build, const ProtobufCMessage *in,
                       const char *request_id) {
    commit_order order = {.build = build, .context = (void *)in};
    TRY(request_key_of(request_id, &in, 1, &order.key));
    return journal_commit(journals_registry(request.core->journals), request.call, order,
                          request.memory, &(commit_receipt){0});
}

status registry_check_free(const state *registry, uint64_t parent_id, const char *name) {
    bool is_metalake = parent_id == NO_PARENT;
    REQUIRE(directory_find(&registry->entries, parent_id,
                           is_metalake ? GROUP_METALAKES : GROUP_CATALOGS, name) == NULL,
            ALREADY_EXISTS, "%s already exists: %s", is_metalake ? "Metalake" : "Catalog", name);
    return OK;
}
