#include "lib/iceberg/table/state.h"
#include "lib/proto/proto.h"

/* Gives the message for a value of a tree. */
typedef void *describer(arena *memory, const void *value);

static void *as_it_is(UNUSED arena *memory, const void *value) {
    return (void *)value;
}

static void *describe_definition(UNUSED arena *memory, const void *value) {
    return ((const definition *)value)->message;
}

static void *describe_snapshot(arena *memory, const void *value) {
    return snapshot_to_api(memory, value);
}

static void *describe_snapshot_log_entry(arena *memory, const void *value) {
    const log_entry *entry = value;
    ApiSnapshotLogEntry *out = PROTO_NEW(memory, ApiSnapshotLogEntry);
    out->timestamp_ms = entry->timestamp_ms;
    out->snapshot_id = entry->snapshot_id;
    return out;
}

static void *describe_metadata_log_entry(arena *memory, const void *value) {
    const log_entry *entry = value;
    ApiMetadataLogEntry *out = PROTO_NEW(memory, ApiMetadataLogEntry);
    out->timestamp_ms = entry->timestamp_ms;
    out->metadata_file = entry->file;
    return out;
}

static void *describe_all(arena *memory, tree values, describer *describe, size_t *count) {
    void **messages = ARENA_ARRAY(memory, void *, values.count);
    *count = 0;
    for (tree_cursor at = tree_start(values); tree_next(&at);) {
        messages[(*count)++] = describe(memory, at.value);
    }
    return messages;
}

#define DESCRIBE(field, values, describe) \
    (out->field = describe_all(memory, values, describe, &out->n_##field))

ApiTableMetadata *table_metadata_describe(arena *memory, const table_metadata *table,
                                          snapshot_choice snapshots) {
    arena_hold(memory, shared_retain(table));
    ApiTableMetadata *out = PROTO_NEW(memory, ApiTableMetadata);
    const definition_set *sets = table->definitions;
    out->format_version = table->format_version;
    out->table_uuid = arena_text(memory, uuid_format(table->id).text);
    out->location = table->location;
    out->last_sequence_number = table->last_sequence_number;
    out->last_updated_ms = table->last_updated_ms;
    out->last_column_id = table->last_column_id;
    out->last_partition_id = table->last_partition_id;
    out->next_row_id = table->next_row_id;
    out->current_schema_id = sets[DEFINITION_SCHEMA].current_id;
    out->default_spec_id = sets[DEFINITION_SPEC].current_id;
    out->default_sort_order_id = sets[DEFINITION_ORDER].current_id;
    out->other_json = table->other_json == NULL ? "" : table->other_json;
    PROTO_SET_MAP(memory, out, properties, table_properties(memory, table));
    const ApiSnapshotRef *current = table_ref(table, MAIN_BRANCH);
    if (current != NULL) {
        out->current_snapshot_case = API_TABLE_METADATA__CURRENT_SNAPSHOT_CURRENT_SNAPSHOT_ID;
        out->current_snapshot_id = current->snapshot_id;
    }

    SCOPED(tree_release) tree chosen = table_chosen_snapshots(table, snapshots);
    DESCRIBE(schemas, sets[DEFINITION_SCHEMA].by_id, describe_definition);
    DESCRIBE(partition_specs, sets[DEFINITION_SPEC].by_id, describe_definition);
    DESCRIBE(sort_orders, sets[DEFINITION_ORDER].by_id, describe_definition);
    DESCRIBE(snapshots, chosen, describe_snapshot);
    DESCRIBE(refs, table->refs, as_it_is);
    DESCRIBE(snapshot_log, table->snapshot_log.entries, describe_snapshot_log_entry);
    DESCRIBE(metadata_log, table->metadata_log.entries, describe_metadata_log_entry);
    DESCRIBE(statistics, table->statistics, as_it_is);
    DESCRIBE(partition_statistics, table->partition_statistics, as_it_is);
    DESCRIBE(encryption_keys, table->encryption_keys, as_it_is);
    return out;
}
