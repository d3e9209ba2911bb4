/* Reads a metadata.json, and refuses what Iceberg's Java reader refuses. */
#include "lib/iceberg/table/parse.h"

#include "lib/iceberg/metadata_file.h"
#include "lib/iceberg/table/partitioning.h"
#include "lib/iceberg/table/parts.h"
#include "lib/proto/proto.h"

static const char *const table_members[] = {
    "format-version",
    "table-uuid",
    "location",
    "last-sequence-number",
    "last-updated-ms",
    "last-column-id",
    "schema",
    "schemas",
    "current-schema-id",
    "partition-spec",
    "partition-specs",
    "default-spec-id",
    "last-partition-id",
    "sort-orders",
    "default-sort-order-id",
    "properties",
    "current-snapshot-id",
    "next-row-id",
    "encryption-keys",
    "refs",
    "snapshots",
    "statistics",
    "partition-statistics",
    "snapshot-log",
    "metadata-log",
    NULL,
};

/* Adds one element of an array to the table. */
typedef status element_reader(arena *scratch, const json_t *json, table_metadata *table);

static status read_each(const json_t *json, const char *name, element_reader *read,
                        table_metadata *table) {
    json_t *array = NULL;
    TRY(json_optional_array(json, name, &array));
    for (size_t i = 0; i < json_array_size(array); i++) {
        SCOPED(arena_release) arena scratch = {0};
        TRY(status_wrap(read(&scratch, json_array_get(array, i), table), "%s[%zu]", name, i));
    }
    return OK;
}

static status read_uuid(arena *scratch, const json_t *json, table_metadata *table) {
    if (table->format_version == 1 && json_member(json, "table-uuid") == NULL) {
        /* Derived, so that every reading of this file gives the same one. */
        const char *label =
            arena_printf(scratch, "%" PRId64 " %s", table->last_updated_ms, table->location);
        table->id = uuid_derive((uuid){0}, slice_of_text(label));
        return OK;
    }
    const char *text = NULL;
    TRY(json_required_text(json, "table-uuid", &text));
    REQUIRE(uuid_parse(text, &table->id), INVALID_ARGUMENT, "Field 'table-uuid' is not a UUID: %s",
            text);
    return OK;
}

static status read_header(arena *scratch, const json_t *json, table_metadata *table) {
    TRY(json_required_int32(json, "format-version", &table->format_version));
    REQUIRE(table->format_version >= 1 && table->format_version <= FORMAT_VERSION_MAX,
            INVALID_ARGUMENT, "Cannot read unsupported format-version %d (supported: 1 to %d)",
            table->format_version, FORMAT_VERSION_MAX);
    const char *location = NULL;
    TRY(json_required_text(json, "location", &location));
    REQUIRE(!text_is_empty(location), INVALID_ARGUMENT, "Field 'location' is empty");
    table_set_text(&table->location, path_without_trailing_slash(scratch, location));
    TRY(json_required_int64(json, "last-updated-ms", &table->last_updated_ms));
    TRY(json_required_int32(json, "last-column-id", &table->last_column_id));
    if (table->format_version > 1) {
        TRY(json_required_int64(json, "last-sequence-number", &table->last_sequence_number));
    }
    if (table->format_version >= FORMAT_VERSION_ROW_IDS) {
        TRY(json_required_int64(json, "next-row-id", &table->next_row_id));
    }
    REQUIRE(table->last_sequence_number >= 0 && table->next_row_id >= 0, INVALID_ARGUMENT,
            "Fields 'last-sequence-number' and 'next-row-id' cannot be negative");
    return read_uuid(scratch, json, table);
}

static status add_definition(table_metadata *table, definition_kind kind, int32_t id,
                             const void *message) {
    REQUIRE(definitions_find(&table->definitions[kind], id) == NULL, INVALID_ARGUMENT,
            "another %s has the id %d", definition_names_of[kind].noun, id);
    definitions_add(&table->definitions[kind], kind, message);
    return OK;
}

static status read_schema(arena *scratch, const json_t *json, table_metadata *table) {
    ApiSchema *schema = NULL;
    TRY(schema_from_json(scratch, json, &schema));
    return add_definition(table, DEFINITION_SCHEMA, schema->schema_id, schema);
}

static status add_spec(table_metadata *table, const ApiPartitionSpec *spec) {
    table->last_partition_id = MAX(table->last_partition_id, spec_last_field_id(spec));
    return add_definition(table, DEFINITION_SPEC, spec->spec_id, spec);
}

static status read_spec(arena *scratch, const json_t *json, table_metadata *table) {
    ApiPartitionSpec *spec = NULL;
    TRY(spec_from_json(scratch, json, &spec));
    return add_spec(table, spec);
}

static status read_order(arena *scratch, const json_t *json, table_metadata *table) {
    ApiSortOrder *order = NULL;
    TRY(order_from_json(scratch, json, &order));
    return add_definition(table, DEFINITION_ORDER, order->order_id, order);
}

static status read_only_schema(arena *scratch, const json_t *json, table_metadata *table) {
    json_t *schema = NULL;
    TRY(json_required_object(json, "schema", &schema));
    TRY(read_schema(scratch, schema, table));
    return json_optional_int32(schema, "schema-id",
                               &table->definitions[DEFINITION_SCHEMA].current_id);
}

static status read_only_spec(arena *scratch, const json_t *json, table_metadata *table) {
    json_t *fields = NULL;
    ApiPartitionSpec *spec = NULL;
    TRY(json_required_array(json, "partition-spec", &fields));
    TRY(status_wrap(spec_from_json_fields(scratch, fields, &spec), "partition-spec"));
    return add_spec(table, spec);
}

static status assume_unsorted(arena *scratch, UNUSED const json_t *json, table_metadata *table) {
    return add_definition(table, DEFINITION_ORDER, 0, PROTO_NEW(scratch, ApiSortOrder));
}

static status read_definitions(arena *scratch, const json_t *json, definition_kind kind,
                               table_metadata *table) {
    static const struct {
        element_reader *element;
        element_reader *without_list; /* Given the whole file, in format 1. */
    } readers[DEFINITION_KINDS] = {
        [DEFINITION_SCHEMA] = {read_schema, read_only_schema},
        [DEFINITION_SPEC] = {read_spec, read_only_spec},
        [DEFINITION_ORDER] = {read_order, assume_unsorted},
    };
    const definition_names *names = &definition_names_of[kind];
    definition_set *set = &table->definitions[kind];
    if (json_member(json, names->list_member) == NULL) {
        REQUIRE(table->format_version == 1, INVALID_ARGUMENT, "%s must exist in format v%d",
                names->list_member, table->format_version);
        return readers[kind].without_list(scratch, json, table);
    }
    TRY(read_each(json, names->list_member, readers[kind].element, table));
    TRY(json_required_int32(json, names->current_member, &set->current_id));
    REQUIRE(definitions_current(set) != NULL, INVALID_ARGUMENT, "Cannot find %s with %s=%d from %s",
            names->noun, names->current_member, set->current_id, names->list_member);
    return OK;
}

static status read_layout(arena *scratch, const json_t *json, table_metadata *table) {
    for (definition_kind kind = 0; kind < DEFINITION_KINDS; kind++) {
        TRY(read_definitions(scratch, json, kind, table));
    }
    REQUIRE(table->format_version == 1 || json_member(json, "last-partition-id") != NULL,
            INVALID_ARGUMENT, "last-partition-id must exist in format v%d", table->format_version);
    TRY(json_optional_int32(json, "last-partition-id", &table->last_partition_id));

    const definition_set *sets = table->definitions;
    schema_index schema;
    TRY(schema_index_build(scratch, definitions_current(&sets[DEFINITION_SCHEMA])->schema,
                           &schema));
    TRY(spec_check(definitions_current(&sets[DEFINITION_SPEC])->spec, &schema));
    return order_check(definitions_current(&sets[DEFINITION_ORDER])->order, &schema);
}

static status read_snapshot(arena *scratch, const json_t *json, table_metadata *table) {
    ApiSnapshot *given = NULL;
    snapshot_draft draft;
    TRY(snapshot_from_json(scratch, json, &given));
    TRY(snapshot_from_api(scratch, given, &draft));
    REQUIRE(table_snapshot(table, given->snapshot_id) == NULL, INVALID_ARGUMENT,
            "another snapshot has the snapshot-id %" PRId64, given->snapshot_id);
    REQUIRE(given->sequence_number <= table->last_sequence_number, INVALID_ARGUMENT,
            "Invalid snapshot with sequence-number %" PRId64
            " greater than last-sequence-number %" PRId64,
            given->sequence_number, table->last_sequence_number);
    table_add_snapshot(table, &draft);
    return OK;
}

static status read_ref(arena *scratch, const char *name, const json_t *json,
                       table_metadata *table) {
    ApiSnapshotRef *ref = NULL;
    TRY(ref_from_json(scratch, name, json, &ref));
    TRY(ref_check(ref));
    REQUIRE(table_snapshot(table, ref->snapshot_id) != NULL, INVALID_ARGUMENT,
            "snapshot %" PRId64 " does not exist in the existing snapshots list", ref->snapshot_id);
    table_set_ref(table, ref);
    return OK;
}

static status read_refs(arena *scratch, const json_t *json, table_metadata *table) {
    json_t *refs = NULL;
    TRY(json_optional_object(json, "refs", &refs));
    for (void *at = json_object_iter(refs); at != NULL; at = json_object_iter_next(refs, at)) {
        const char *name = json_object_iter_key(at);
        TRY(status_wrap(read_ref(scratch, name, json_object_iter_value(at), table), "refs.%s",
                        name));
    }
    int64_t current_id = -1;
    TRY(json_optional_int64(json, "current-snapshot-id", &current_id));
    const ApiSnapshotRef *head = table_ref(table, MAIN_BRANCH);
    REQUIRE(head == NULL || head->snapshot_id == current_id, INVALID_ARGUMENT,
            "current-snapshot-id does not match main branch (%" PRId64 " != %" PRId64 ")",
            current_id, head->snapshot_id);
    if (head == NULL && current_id != -1) {
        REQUIRE(table_snapshot(table, current_id) != NULL, INVALID_ARGUMENT,
                "Cannot find snapshot with current-snapshot-id=%" PRId64 " from snapshots",
                current_id);
        ApiSnapshotRef implied = table_branch_at(table, MAIN_BRANCH, current_id);
        table_set_ref(table, &implied);
    }
    return OK;
}

static status read_log_time(const json_t *json, const history *log, int64_t *out) {
    const log_entry *last = tree_last(log->entries);
    TRY(json_required_int64(json, "timestamp-ms", out));
    REQUIRE(last == NULL || !time_goes_back(last->timestamp_ms, *out), INVALID_ARGUMENT,
            "timestamp-ms is more than a minute before the previous entry's");
    return OK;
}

static status read_snapshot_log_entry(UNUSED arena *scratch, const json_t *json,
                                      table_metadata *table) {
    int64_t timestamp_ms = 0;
    int64_t snapshot_id = 0;
    TRY(read_log_time(json, &table->snapshot_log, &timestamp_ms));
    TRY(json_required_int64(json, "snapshot-id", &snapshot_id));
    table_log_snapshot(table, timestamp_ms, snapshot_id);
    return OK;
}

static status read_metadata_log_entry(UNUSED arena *scratch, const json_t *json,
                                      table_metadata *table) {
    int64_t timestamp_ms = 0;
    const char *file = NULL;
    TRY(read_log_time(json, &table->metadata_log, &timestamp_ms));
    TRY(json_required_text(json, "metadata-file", &file));
    table_log_file(table, timestamp_ms, file);
    return OK;
}

static status read_log(const json_t *json, const char *name, element_reader *read,
                       const history *log, table_metadata *table) {
    TRY(read_each(json, name, read, table));
    const log_entry *last = tree_last(log->entries);
    REQUIRE(last == NULL || !time_goes_back(last->timestamp_ms, table->last_updated_ms),
            INVALID_ARGUMENT, "last-updated-ms is more than a minute before the last entry of %s",
            name);
    return OK;
}

static status read_statistics(arena *scratch, const json_t *json, table_metadata *table) {
    ApiStatisticsFile *file = NULL;
    TRY(statistics_from_json(scratch, json, &file));
    table_put_message(&table->statistics, ID_KEY(file->snapshot_id), &file->base);
    return OK;
}

static status read_partition_statistics(arena *scratch, const json_t *json, table_metadata *table) {
    ApiPartitionStatisticsFile *file = NULL;
    TRY(partition_statistics_from_json(scratch, json, &file));
    table_put_message(&table->partition_statistics, ID_KEY(file->snapshot_id), &file->base);
    return OK;
}

static status read_key(arena *scratch, const json_t *json, table_metadata *table) {
    ApiEncryptedKey *key = NULL;
    TRY(key_from_json(scratch, json, &key));
    TRY(key_check(key));
    table_put_message(&table->encryption_keys, slice_of_text(key->key_id), &key->base);
    return OK;
}

static status read_texts(arena *scratch, const json_t *json, table_metadata *table) {
    properties values = {0};
    TRY(json_optional_properties(scratch, json, "properties", &values));
    for (size_t i = 0; i < values.count; i++) {
        table_set_property(table, values.items[i].key, values.items[i].value);
    }
    const char *other_json = NULL;
    TRY(metadata_other_members(scratch, json, table_members, &other_json));
    if (!text_is_empty(other_json)) {
        table_set_text(&table->other_json, other_json);
    }
    return OK;
}

status table_parse(arena *memory, slice file, size_t bytes_max, table_metadata **out) {
    SCOPED(arena_release) arena scratch = {0};
    table_metadata *table = table_draft(memory, NULL);
    json_t *json = NULL;
    TRY(metadata_file_read(&scratch, file, bytes_max, &json));
    TRY(read_header(&scratch, json, table));
    TRY(read_layout(&scratch, json, table));
    TRY(read_texts(&scratch, json, table));
    TRY(read_each(json, "snapshots", read_snapshot, table));
    TRY(read_refs(&scratch, json, table));
    TRY(read_log(json, "snapshot-log", read_snapshot_log_entry, &table->snapshot_log, table));
    TRY(read_log(json, "metadata-log", read_metadata_log_entry, &table->metadata_log, table));
    TRY(read_each(json, "statistics", read_statistics, table));
    TRY(read_each(json, "partition-statistics", read_partition_statistics, table));
    TRY(read_each(json, "encryption-keys", read_key, table));
    *out = table;
    return OK;
}

status table_metadata_parse(arena *memory, slice file, const table_metadata **out) {
    table_metadata *table = NULL;
    TRY(status_wrap(table_parse(memory, file, METADATA_FILE_BYTES_MAX, &table),
                    "Invalid table metadata"));
    *out = table;
    return OK;
}
