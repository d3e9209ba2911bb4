#include "services/compactor/retention.h"

#include "lib/base/clock.h"
#include "lib/rpc/typed.h"
#include "lib/state/dropped.h"
#include "lib/state/retention.h"
#include "protos/growler/v1/maintenance.pb-c.h"

static status expire(rpc_channel *catalog, const call *caller, const char *name,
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

static status retire(rpc_channel *catalog, const call *caller, const char *name,
                     const state *current, const StoredEntry *entry) {
    SCOPED(arena_release) arena scratch = {0};
    ApiRetireDroppedTableRequest in = API_RETIRE_DROPPED_TABLE_REQUEST__INIT;
    in.catalog = name;
    in.id = entry->id;
    ApiRetireDroppedTableResponse *reply = NULL;
    return status_wrap(RPC_CALL(catalog, caller, &api_maintenance_service__descriptor,
                                RetireDroppedTable, &in, &scratch, &reply),
                       "cannot %s the dropped table %s",
                       entry->dropped_table->wants_purge ? "purge" : "forget",
                       text_join(&scratch, dropped_path(&scratch, &current->entries, entry), "."));
}

static status tend(rpc_channel *catalog, const call *caller, const state *registry,
                   const char *name, const state *current, const StoredEntry *entry) {
    if (entry->kind_case == STORED_ENTRY__KIND_DROPPED_TABLE) {
        dropped_duty duty =
            dropped_duty_at(&current->settings, entry->dropped_table, clock_wall_ms());
        return duty == DROPPED_WAITS ? OK : retire(catalog, caller, name, current, entry);
    }
    bool has_policy = entry->kind_case == STORED_ENTRY__KIND_TABLE &&
                      retention_of(registry, current, entry).max_age_ms > 0;
    return has_policy ? expire(catalog, caller, name, current, entry) : OK;
}

status retention_sweep(rpc_channel *catalog, const call *caller, const state *registry,
                       const char *name, const state *current, uint64_t *next_id) {
    status last_failure = OK;
    for (tree_cursor at = tree_seek(current->entries.by_id, TREE_KEY(*next_id));
         tree_next(&at) && !call_is_over(caller);) {
        *next_id = ((const StoredEntry *)at.value)->id + 1;
        SCOPED(status_release)
        status result = tend(catalog, caller, registry, name, current, at.value);
        if (failed(result) && result.reason != REASON_TABLE_NOT_FOUND) {
            status_release(last_failure);
            last_failure = TAKE(result);
        }
    }
    return last_failure;
}
