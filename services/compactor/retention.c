#include "services/compactor/retention.h"

#include "lib/rpc/typed.h"
#include "lib/state/retention.h"
#include "protos/growler/v1/maintenance.pb-c.h"

static status apply(rpc_channel *catalog, const call *caller, const char *name,
                    const state *current, const StoredEntry *entry) {
    SCOPED(arena_release) arena scratch = {0};
    text_list path = directory_path(&scratch, &current->entries, entry);
    ApiApplyRetentionRequest in = API_APPLY_RETENTION_REQUEST__INIT;
    in.catalog = name;
    in.table = PROTO_NEW(&scratch, ApiIdentifier);
    in.table->name = path.items[--path.count];
    PROTO_SET_TEXTS(in.table, namespace_, path);
    ApiApplyRetentionResponse *reply = NULL;
    return status_wrap(RPC_CALL(catalog, caller, &api_maintenance_service__descriptor,
                                ApplyRetention, &in, &scratch, &reply),
                       "cannot expire the snapshots of %s", entry->name);
}

status retention_sweep(rpc_channel *catalog, const call *caller, const state *registry,
                       const char *name, const state *current) {
    status last_failure = OK;
    for (tree_cursor at = tree_start(current->entries.by_id);
         tree_next(&at) && !call_is_over(caller);) {
        const StoredEntry *entry = at.value;
        if (entry->kind_case != STORED_ENTRY__KIND_TABLE ||
            retention_of(registry, current, entry).max_age_ms == 0) {
            continue;
        }
        SCOPED(status_release) status result = apply(catalog, caller, name, current, entry);
        if (failed(result) && result.reason != REASON_TABLE_NOT_FOUND) {
            status_release(last_failure);
            last_failure = TAKE(result);
        }
    }
    return last_failure;
}
