#include "lib/iceberg/table/replay.h"

#include "lib/iceberg/metadata_file.h"
#include "lib/iceberg/table/inline_list.h"
#include "lib/iceberg/table/partitioning.h"
#include "lib/proto/proto.h"

void delta_push(arena *memory, StoredMetadataDelta *delta, StoredMetadataChange change) {
    StoredMetadataChange *copy = ARENA_NEW(memory, StoredMetadataChange);
    *copy = change;
    PROTO_PUSH(memory, delta, changes, copy);
}

StoredMetadataProperty *delta_property(arena *memory, property pair) {
    StoredMetadataProperty *stored = PROTO_NEW(memory, StoredMetadataProperty);
    stored->key = pair.key;
    stored->value = pair.value;
    return stored;
}

StoredMetadataDefinitionId *delta_definition_id(arena *memory, definition_kind kind, int32_t id) {
    StoredMetadataDefinitionId *stored = PROTO_NEW(memory, StoredMetadataDefinitionId);
    stored->kind = (StoredMetadataDefinitionKind)(kind + 1);
    stored->id = id;
    return stored;
}

path_habit metadata_file_habit(arena *memory, const table_metadata *table) {
    return (path_habit){arena_printf(memory, "%s/", table_metadata_folder(memory, table)),
                        PATH_METADATA, 0};
}

/* What a change is applied to. */
typedef struct {
    arena *scratch;
    table_metadata *table;
} target;

typedef status effect(target on, const StoredMetadataChange *change);

static status add_snapshot(target on, const StoredMetadataChange *change) {
    table_metadata *table = on.table;
    snapshot_draft draft;
    TRY(snapshot_decode(on.scratch, table, change->add_snapshot, &draft));
    REQUIRE(table_snapshot(table, draft.numbers.id) == NULL, STORE_DAMAGED,
            "snapshot %" PRId64 " is added twice", draft.numbers.id);
    table_add_snapshot(table, &draft);
    table->last_sequence_number = MAX(table->last_sequence_number, draft.numbers.sequence_number);
    if (table->format_version >= FORMAT_VERSION_ROW_IDS) {
        table->next_row_id = wrapping_add(table->next_row_id, draft.numbers.added_rows);
    }
    return OK;
}

static status require_snapshot(const table_metadata *table, int64_t id) {
    REQUIRE(table_snapshot(table, id) != NULL, STORE_DAMAGED, "there is no snapshot %" PRId64, id);
    return OK;
}

static status remove_snapshots(target on, const StoredMetadataChange *change) {
    for (size_t i = 0; i < change->remove_snapshots->n_ids; i++) {
        TRY(require_snapshot(on.table, change->remove_snapshots->ids[i]));
        table_remove_snapshot(on.table, change->remove_snapshots->ids[i]);
    }
    return OK;
}

static status advance_main(target on, UNUSED const StoredMetadataChange *change) {
    const snapshot *last = tree_last(on.table->snapshots);
    REQUIRE(last != NULL, STORE_DAMAGED, "there is no snapshot for main to advance to");
    ApiSnapshotRef branch = table_branch_at(on.table, MAIN_BRANCH, last->numbers.id);
    table_set_ref(on.table, &branch);
    return OK;
}

static status set_ref(target on, const StoredMetadataChange *change) {
    TRY(require_snapshot(on.table, change->set_ref->snapshot_id));
    table_set_ref(on.table, change->set_ref);
    return OK;
}

static status log_snapshot(target on, const StoredMetadataChange *change) {
    int64_t timestamp_ms = 0;
    int64_t snapshot_id = 0;
    TRY(snapshot_log_decode(on.table, change->log_snapshot, &timestamp_ms, &snapshot_id));
    table_log_snapshot(on.table, timestamp_ms, snapshot_id);
    return OK;
}

static status trim_snapshot_log(target on, const StoredMetadataChange *change) {
    REQUIRE(change->trim_snapshot_log <= on.table->snapshot_log.entries.count, STORE_DAMAGED,
            "snapshot-log has too few entries");
    table_trim_snapshot_log(on.table, change->trim_snapshot_log);
    return OK;
}

static status log_file(target on, const StoredMetadataChange *change) {
    const log_entry *last = tree_last(on.table->metadata_log.entries);
    const char *file = NULL;
    TRY(path_decode(on.scratch, metadata_file_habit(on.scratch, on.table), change->log_file->file,
                    &file));
    table_log_file(
        on.table, wrapping_add(last == NULL ? 0 : last->timestamp_ms, change->log_file->elapsed_ms),
        file);
    return OK;
}

static status add_list(target on, const StoredMetadataChange *change) {
    const inline_list *list = NULL;
    TRY(inline_list_decode(on.scratch, on.table, change->add_list, &list));
    table_add_list(on.table, list);
    return OK;
}

static status release_lists(target on, const StoredMetadataChange *change) {
    REQUIRE(change->release_lists <= on.table->last_list_serial, STORE_DAMAGED,
            "a list's serial is out of range");
    table_release_lists(on.table, on.table->last_list_serial - change->release_lists);
    return OK;
}

static status set_list_progress(target on, const StoredMetadataChange *change) {
    const StoredInlineListProgress *progress = change->set_list_progress;
    REQUIRE(progress->last_serial >= on.table->last_list_serial, STORE_DAMAGED,
            "a list's serial is out of range");
    on.table->last_list_serial = progress->last_serial;
    on.table->lists_written_through = progress->written_through;
    for (size_t i = 0; i < progress->n_released; i++) {
        int64_t id = progress->released[i];
        TRY(require_snapshot(on.table, id));
        tree_put(&on.table->released_lists, ID_KEY(id), table_snapshot(on.table, id));
    }
    return OK;
}

static status add_definition(table_metadata *table, definition_kind kind, int32_t id,
                             const void *message) {
    REQUIRE(definitions_find(&table->definitions[kind], id) == NULL, STORE_DAMAGED,
            "%s %d is added twice", definition_names_of[kind].noun, id);
    definitions_add(&table->definitions[kind], kind, message);
    return OK;
}

static status add_schema(target on, const StoredMetadataChange *change) {
    const definition *last = tree_last(on.table->definitions[DEFINITION_SCHEMA].by_id);
    ApiSchema schema;
    TRY(schema_decode(on.scratch, last, change->add_schema, &schema));
    on.table->last_column_id = MAX(on.table->last_column_id, schema_highest_field_id(&schema));
    return add_definition(on.table, DEFINITION_SCHEMA, schema.schema_id, &schema);
}

static status add_spec(target on, const StoredMetadataChange *change) {
    on.table->last_partition_id =
        MAX(on.table->last_partition_id, spec_last_field_id(change->add_spec));
    return add_definition(on.table, DEFINITION_SPEC, change->add_spec->spec_id, change->add_spec);
}

static status add_sort_order(target on, const StoredMetadataChange *change) {
    return add_definition(on.table, DEFINITION_ORDER, change->add_sort_order->order_id,
                          change->add_sort_order);
}

static status find_set(table_metadata *table, const StoredMetadataDefinitionId *id,
                       definition_set **out) {
    REQUIRE(id->kind >= 1 && (int)id->kind <= DEFINITION_KINDS, STORE_DAMAGED,
            "a definition has no kind");
    *out = &table->definitions[id->kind - 1];
    return OK;
}

static status select_definition(target on, const StoredMetadataChange *change) {
    definition_set *set = NULL;
    TRY(find_set(on.table, change->select_definition, &set));
    set->current_id = change->select_definition->id;
    return OK;
}

static status remove_definition(target on, const StoredMetadataChange *change) {
    definition_set *set = NULL;
    TRY(find_set(on.table, change->remove_definition, &set));
    definitions_remove(set, change->remove_definition->id);
    return OK;
}

static status set_format_version(target on, const StoredMetadataChange *change) {
    REQUIRE(change->set_format_version >= 1 && change->set_format_version <= FORMAT_VERSION_MAX,
            STORE_DAMAGED, "format version %d is out of range", change->set_format_version);
    on.table->format_version = change->set_format_version;
    return OK;
}

static status set_uuid(target on, const StoredMetadataChange *change) {
    REQUIRE(uuid_from_bytes(slice_of_proto(change->set_uuid), &on.table->id), STORE_DAMAGED,
            "the table's UUID is not 16 bytes");
    return OK;
}

/* The changes that fit any table. */
static status assign(target on, const StoredMetadataChange *change) {
    table_metadata *table = on.table;
    switch (change->change_case) {
    case CHANGE_CASE(REMOVE_REF):
        table_remove_ref(table, change->remove_ref);
        return OK;
    case CHANGE_CASE(SET_PROPERTY):
        table_set_property(table, change->set_property->key, change->set_property->value);
        return OK;
    case CHANGE_CASE(REMOVE_PROPERTY):
        table_set_property(table, change->remove_property, NULL);
        return OK;
    case CHANGE_CASE(SET_LOCATION):
        table_set_text(&table->location, change->set_location);
        return OK;
    case CHANGE_CASE(SET_OTHER_JSON):
        TRY(metadata_check_other_members(change->set_other_json));
        table_set_text(&table->other_json, change->set_other_json);
        return OK;
    case CHANGE_CASE(SET_STATISTICS):
        table_put_message(&table->statistics, ID_KEY(change->set_statistics->snapshot_id),
                          &change->set_statistics->base);
        return OK;
    case CHANGE_CASE(REMOVE_STATISTICS):
        tree_remove(&table->statistics, ID_KEY(change->remove_statistics));
        return OK;
    case CHANGE_CASE(SET_PARTITION_STATISTICS):
        table_put_message(&table->partition_statistics,
                          ID_KEY(change->set_partition_statistics->snapshot_id),
                          &change->set_partition_statistics->base);
        return OK;
    case CHANGE_CASE(REMOVE_PARTITION_STATISTICS):
        tree_remove(&table->partition_statistics, ID_KEY(change->remove_partition_statistics));
        return OK;
    case CHANGE_CASE(ADD_ENCRYPTION_KEY):
        table_put_message(&table->encryption_keys,
                          slice_of_text(change->add_encryption_key->key_id),
                          &change->add_encryption_key->base);
        return OK;
    case CHANGE_CASE(REMOVE_ENCRYPTION_KEY):
        tree_remove(&table->encryption_keys, slice_of_text(change->remove_encryption_key));
        return OK;
    case CHANGE_CASE(SET_COUNTERS):
        table->last_column_id = change->set_counters->last_column_id;
        table->last_partition_id = change->set_counters->last_partition_id;
        table->last_sequence_number = change->set_counters->last_sequence_number;
        table->next_row_id = change->set_counters->next_row_id;
        return OK;
    default:
        return FAIL(STORE_DAMAGED, "a change is empty");
    }
}

static effect *const checked_effects[] = {
    [CHANGE_CASE(ADD_SNAPSHOT)] = add_snapshot,
    [CHANGE_CASE(REMOVE_SNAPSHOTS)] = remove_snapshots,
    [CHANGE_CASE(ADVANCE_MAIN)] = advance_main,
    [CHANGE_CASE(SET_REF)] = set_ref,
    [CHANGE_CASE(LOG_SNAPSHOT)] = log_snapshot,
    [CHANGE_CASE(TRIM_SNAPSHOT_LOG)] = trim_snapshot_log,
    [CHANGE_CASE(LOG_FILE)] = log_file,
    [CHANGE_CASE(ADD_LIST)] = add_list,
    [CHANGE_CASE(RELEASE_LISTS)] = release_lists,
    [CHANGE_CASE(SET_LIST_PROGRESS)] = set_list_progress,
    [CHANGE_CASE(ADD_SCHEMA)] = add_schema,
    [CHANGE_CASE(ADD_SPEC)] = add_spec,
    [CHANGE_CASE(ADD_SORT_ORDER)] = add_sort_order,
    [CHANGE_CASE(SELECT_DEFINITION)] = select_definition,
    [CHANGE_CASE(REMOVE_DEFINITION)] = remove_definition,
    [CHANGE_CASE(SET_FORMAT_VERSION)] = set_format_version,
    [CHANGE_CASE(SET_UUID)] = set_uuid,
};

status replay_change(table_metadata *table, const StoredMetadataChange *change) {
    SCOPED(arena_release) arena scratch = {0};
    size_t kind = change->change_case;
    effect *apply = kind < COUNT_OF(checked_effects) && checked_effects[kind] != NULL
                        ? checked_effects[kind]
                        : assign;
    return apply((target){&scratch, table}, change);
}

status replay_finish(table_metadata *table, const table_metadata *base, const char *previous_file,
                     const StoredMetadataDelta *delta) {
    if (delta->logs_previous_file) {
        REQUIRE(base != NULL && previous_file != NULL, STORE_DAMAGED,
                "there is no previous file to log");
        table_log_file(table, base->last_updated_ms, previous_file);
    }
    REQUIRE(delta->unlogged_files <= table->metadata_log.entries.count, STORE_DAMAGED,
            "metadata-log has too few entries");
    table_trim_metadata_log(table, delta->unlogged_files);
    table->last_updated_ms =
        wrapping_add(base == NULL ? 0 : base->last_updated_ms, delta->elapsed_ms);

    REQUIRE(table->location != NULL, STORE_DAMAGED, "the table has no location");
    for (definition_kind kind = 0; kind < DEFINITION_KINDS; kind++) {
        REQUIRE(definitions_current(&table->definitions[kind]) != NULL, STORE_DAMAGED,
                "the table has no current %s", definition_names_of[kind].noun);
    }
    return OK;
}

status replay_delta(arena *memory, const table_metadata *base, const char *previous_file,
                    const StoredMetadataDelta *delta, table_metadata **out) {
    *out = table_draft(memory, base);
    for (size_t i = 0; i < delta->n_changes; i++) {
        TRY(replay_change(*out, delta->changes[i]));
    }
    return replay_finish(*out, base, previous_file, delta);
}

status table_replay(arena *memory, const table_metadata *base, const char *previous_file,
                    const StoredMetadataDelta *delta, const table_metadata **out) {
    table_metadata *table = NULL;
    TRY(status_wrap(replay_delta(memory, base, previous_file, delta, &table),
                    "A stored commit does not fit its table"));
    *out = table;
    return OK;
}
