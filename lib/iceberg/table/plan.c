#include "lib/iceberg/table/parts.h"
#include "lib/iceberg/table/planner.h"
#include "lib/proto/proto.h"

#define UPDATE(name) API_TABLE_UPDATE__UPDATE_##name
#define PREVIOUS_VERSIONS_MAX "write.metadata.previous-versions-max"
enum { PREVIOUS_VERSIONS_DEFAULT = 100, VISITS_MAX = 5000000 };

status planner_emit(planner *work, StoredMetadataChange change) {
    delta_push(work->memory, work->delta, change);
    return status_as(REASON_INTERNAL, replay_change(work->table, &change));
}

status planner_visit(planner *work, size_t count) {
    work->visits += count;
    REQUIRE(work->visits <= VISITS_MAX, LIMIT_EXCEEDED,
            "The updates visit more than the limit of %d snapshots, refs and partition fields; "
            "send fewer at a time",
            VISITS_MAX);
    return OK;
}

static status emit_uuid(planner *work, uuid id) {
    return EMIT(work, SET_UUID, .set_uuid = proto_bytes(arena_copy(work->memory, SLICE_OF(id))));
}

static status plan_assign_uuid(planner *work, const ApiTableUpdate *update) {
    uuid id;
    REQUIRE(uuid_parse(update->assign_uuid, &id), INVALID_ARGUMENT,
            "Cannot assign '%s': not a UUID", update->assign_uuid);
    if (uuid_equal(id, work->table->id)) {
        return OK;
    }
    /* Every client that has the table open would fail on its next refresh. */
    REQUIRE(work->base == NULL, INVALID_ARGUMENT, "Cannot reassign the UUID of an existing table");
    return emit_uuid(work, id);
}

static status check_format_version(int32_t version) {
    REQUIRE(version >= 1 && version <= FORMAT_VERSION_MAX, INVALID_ARGUMENT,
            "Unsupported format version: v%d (supported: v1 to v%d)", version, FORMAT_VERSION_MAX);
    return OK;
}

static status plan_upgrade_format_version(planner *work, const ApiTableUpdate *update) {
    int32_t version = update->upgrade_format_version;
    TRY(check_format_version(version));
    REQUIRE(version >= work->table->format_version, INVALID_ARGUMENT,
            "Cannot downgrade v%d table to v%d", work->table->format_version, version);
    return version == work->table->format_version
               ? OK
               : EMIT(work, SET_FORMAT_VERSION, .set_format_version = version);
}

static status plan_location(planner *work, const char *given) {
    const char *location = path_without_trailing_slash(work->memory, given);
    REQUIRE(!text_is_empty(location), INVALID_ARGUMENT, "A table's location cannot be empty");
    bool is_same = work->table->location != NULL && text_equal(work->table->location, location);
    return is_same ? OK : EMIT(work, SET_LOCATION, .set_location = location);
}

static status plan_set_location(planner *work, const ApiTableUpdate *update) {
    return plan_location(work, update->set_location);
}

static status plan_set_properties(planner *work, const ApiTableUpdate *update) {
    properties values = PROTO_MAP(work->memory, update->set_properties, updates);
    for (size_t i = 0; i < values.count; i++) {
        const char *old = table_metadata_property(work->table, values.items[i].key);
        if (old == NULL || !text_equal(old, values.items[i].value)) {
            TRY(EMIT(work, SET_PROPERTY,
                     .set_property = delta_property(work->memory, values.items[i])));
        }
    }
    return OK;
}

static status plan_remove_properties(planner *work, const ApiTableUpdate *update) {
    text_list keys = PROTO_TEXTS(update->remove_properties, removals);
    for (size_t i = 0; i < keys.count; i++) {
        if (table_metadata_property(work->table, keys.items[i]) != NULL) {
            TRY(EMIT(work, REMOVE_PROPERTY, .remove_property = keys.items[i]));
        }
    }
    return OK;
}

static bool holds(tree messages, int64_t snapshot_id, const ProtobufCMessage *message) {
    const ProtobufCMessage *held = tree_get(messages, ID_KEY(snapshot_id));
    return held != NULL && proto_equal(held, message);
}

static status plan_set_statistics(planner *work, const ApiTableUpdate *update) {
    ApiStatisticsFile *file = update->set_statistics;
    return holds(work->table->statistics, file->snapshot_id, &file->base)
               ? OK
               : EMIT(work, SET_STATISTICS, .set_statistics = file);
}

static status plan_remove_statistics(planner *work, const ApiTableUpdate *update) {
    int64_t id = update->remove_statistics;
    return tree_get(work->table->statistics, ID_KEY(id)) == NULL
               ? OK
               : EMIT(work, REMOVE_STATISTICS, .remove_statistics = id);
}

static status plan_set_partition_statistics(planner *work, const ApiTableUpdate *update) {
    ApiPartitionStatisticsFile *file = update->set_partition_statistics;
    return holds(work->table->partition_statistics, file->snapshot_id, &file->base)
               ? OK
               : EMIT(work, SET_PARTITION_STATISTICS, .set_partition_statistics = file);
}

static status plan_remove_partition_statistics(planner *work, const ApiTableUpdate *update) {
    int64_t id = update->remove_partition_statistics;
    return tree_get(work->table->partition_statistics, ID_KEY(id)) == NULL
               ? OK
               : EMIT(work, REMOVE_PARTITION_STATISTICS, .remove_partition_statistics = id);
}

static bool has_key(const planner *work, const char *id) {
    return tree_get(work->table->encryption_keys, slice_of_text(id)) != NULL;
}

static status plan_add_encryption_key(planner *work, const ApiTableUpdate *update) {
    ApiEncryptedKey *key = update->add_encryption_key;
    TRY(key_check(key));
    return has_key(work, key->key_id) ? OK
                                      : EMIT(work, ADD_ENCRYPTION_KEY, .add_encryption_key = key);
}

static status plan_remove_encryption_key(planner *work, const ApiTableUpdate *update) {
    const char *id = update->remove_encryption_key;
    return has_key(work, id) ? EMIT(work, REMOVE_ENCRYPTION_KEY, .remove_encryption_key = id) : OK;
}

static update_planner *const planners[] = {
    [UPDATE(ASSIGN_UUID)] = plan_assign_uuid,
    [UPDATE(UPGRADE_FORMAT_VERSION)] = plan_upgrade_format_version,
    [UPDATE(ADD_SCHEMA)] = plan_add_schema,
    [UPDATE(SET_CURRENT_SCHEMA)] = plan_set_current_schema,
    [UPDATE(ADD_SPEC)] = plan_add_spec,
    [UPDATE(SET_DEFAULT_SPEC)] = plan_set_default_spec,
    [UPDATE(ADD_SORT_ORDER)] = plan_add_sort_order,
    [UPDATE(SET_DEFAULT_SORT_ORDER)] = plan_set_default_sort_order,
    [UPDATE(ADD_SNAPSHOT)] = plan_add_snapshot,
    [UPDATE(SET_SNAPSHOT_REF)] = plan_set_snapshot_ref,
    [UPDATE(REMOVE_SNAPSHOTS)] = plan_remove_snapshots,
    [UPDATE(EXPIRE_SNAPSHOTS)] = plan_expire_snapshots,
    [UPDATE(REMOVE_SNAPSHOT_REF)] = plan_remove_snapshot_ref,
    [UPDATE(SET_LOCATION)] = plan_set_location,
    [UPDATE(SET_PROPERTIES)] = plan_set_properties,
    [UPDATE(REMOVE_PROPERTIES)] = plan_remove_properties,
    [UPDATE(SET_STATISTICS)] = plan_set_statistics,
    [UPDATE(REMOVE_STATISTICS)] = plan_remove_statistics,
    [UPDATE(SET_PARTITION_STATISTICS)] = plan_set_partition_statistics,
    [UPDATE(REMOVE_PARTITION_STATISTICS)] = plan_remove_partition_statistics,
    [UPDATE(REMOVE_PARTITION_SPECS)] = plan_remove_partition_specs,
    [UPDATE(REMOVE_SCHEMAS)] = plan_remove_schemas,
    [UPDATE(ADD_ENCRYPTION_KEY)] = plan_add_encryption_key,
    [UPDATE(REMOVE_ENCRYPTION_KEY)] = plan_remove_encryption_key,
    [UPDATE(COMMIT_MANIFESTS)] = plan_commit_manifests,
};

/* A table that is built from nothing starts at the first format version that its updates name. */
static status plan_empty_table(planner *work, ApiTableUpdate *const *updates, size_t count) {
    work->layout_changed = true;
    TRY(emit_uuid(work, uuid_derive(work->context->seed, slice_of_text("table"))));
    if (!text_is_empty(work->context->default_location)) {
        TRY(plan_location(work, work->context->default_location));
    }
    for (size_t i = 0; i < count; i++) {
        if (updates[i]->update_case == UPDATE(UPGRADE_FORMAT_VERSION)) {
            TRY(check_format_version(updates[i]->upgrade_format_version));
            return EMIT(work, SET_FORMAT_VERSION,
                        .set_format_version = updates[i]->upgrade_format_version);
        }
    }
    return OK;
}

static void list_expired_files(planner *work) {
    const char *setting =
        table_metadata_property(work->table, "write.metadata.delete-after-commit.enabled");
    bool deletes = false;
    if (setting == NULL || !text_to_bool(setting, &deletes) || !deletes) {
        return;
    }
    text_list *files = &work->plan->expired_files;
    tree_cursor at = tree_start(work->table->metadata_log.entries);
    while (files->count < work->delta->unlogged_files && tree_next(&at)) {
        ARENA_PUSH(work->memory, files->items, files->count,
                   arena_text(work->memory, ((const log_entry *)at.value)->file));
    }
}

static status plan_metadata_log(planner *work) {
    const char *setting = table_metadata_property(work->table, PREVIOUS_VERSIONS_MAX);
    int64_t most = PREVIOUS_VERSIONS_DEFAULT;
    REQUIRE(setting == NULL ||
                (text_to_int64(setting, &most) && most >= INT32_MIN && most <= INT32_MAX),
            INVALID_ARGUMENT,
            "Table property " PREVIOUS_VERSIONS_MAX " must have integer value: %s", setting);
    bool logs = work->context->previous_file_exists && work->context->previous_file != NULL;
    size_t count = work->table->metadata_log.entries.count;
    work->delta->logs_previous_file = logs;
    work->delta->unlogged_files = count - MIN(count, logs ? (size_t)MAX(most, 1) - 1 : 0);
    list_expired_files(work);
    return OK;
}

/* Comes last, so that no change of this commit builds on a list that it releases. */
static status plan_release(planner *work) {
    uint64_t through = MIN(work->context->lists_written_through, work->base->last_list_serial);
    if (through <= work->table->lists_written_through) {
        return OK;
    }
    return EMIT(work, RELEASE_LISTS, .release_lists = work->table->last_list_serial - through);
}

static status plan_all(planner *work, ApiTableUpdate *const *updates, size_t count) {
    const table_metadata *base = work->base;
    TRY(base == NULL ? plan_empty_table(work, updates, count) : OK);
    for (size_t i = 0; i < count; i++) {
        size_t kind = updates[i]->update_case;
        REQUIRE(kind < COUNT_OF(planners) && planners[kind] != NULL, INVALID_ARGUMENT,
                "A table update is empty, or of an unknown kind");
        TRY(planners[kind](work, updates[i]));
    }
    if (work->delta->n_changes == 0) {
        work->plan->next = base;
        return OK;
    }
    TRY(work->layout_changed ? plan_check_layout(work) : OK);
    REQUIRE(work->table->location != NULL, INVALID_ARGUMENT, "The table has no location");
    TRY(plan_snapshot_log(work));
    if (base != NULL) {
        TRY(plan_metadata_log(work));
        TRY(plan_release(work));
    }
    work->delta->elapsed_ms =
        wrapping_subtract(work->now_ms, base == NULL ? 0 : base->last_updated_ms);
    TRY(status_as(REASON_INTERNAL,
                  replay_finish(work->table, base, work->context->previous_file, work->delta)));
    work->plan->next = work->table;
    work->plan->delta = base == NULL ? NULL : work->delta;
    return OK;
}

status table_update(arena *memory, const table_metadata *base, ApiTableUpdate *const *updates,
                    size_t count, const table_context *context, table_plan *out) {
    *out = (table_plan){0};
    planner work = {
        .memory = memory,
        .context = context,
        .base = arena_hold(memory, shared_retain(base)),
        .table = table_draft(memory, base),
        .delta = PROTO_NEW(memory, StoredMetadataDelta),
        .plan = out,
        .now_ms = base == NULL ? context->now_ms : MAX(context->now_ms, base->last_updated_ms),
    };
    status result = plan_all(&work, updates, count);
    tree_release(&work.indexes);
    tree_release(&work.added_snapshots);
    return result;
}
