#include "services/catalog/core/registry.h"

status registry_submit(core_request request, commit_order order, commit_receipt *out) {
    journal *log = journals_registry(request.core->journals);
    /* A refusal is stored with its key, so anyone at all could make the registry grow. */
    if (order.key.present && !request.who->is_unlimited) {
        SCOPED(arena_release) arena scratch = {0};
        TRY(core_read_registry(request, &(const state *){NULL}));
        const contents *seen = &journal_peek(log, request.memory)->contents;
        TRY(ledger_recall(&seen->ledger, order.key.hash, &(remembered_request){0}) == RECALL_FOUND
                ? OK
                : order.build(order.context, &seen->state, &scratch,
                              PROTO_NEW(&scratch, StoredRecord)));
    }
    return commit_here(request, log, order, request.memory, out);
}

status registry_commit_noting(core_request request, record_builder build,
                              const ProtobufCMessage *in, const char *request_id,
                              commit_receipt *out) {
    commit_order order = {.build = build, .context = &(registry_order){request, in}};
    TRY(request_key_of(request, request_id, &in, 1, &order.key));
    return registry_submit(request, order, out);
}

status registry_commit(core_request request, record_builder build, const ProtobufCMessage *in,
                       const char *request_id) {
    return registry_commit_noting(request, build, in, request_id, &(commit_receipt){0});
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
