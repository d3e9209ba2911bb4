/* A whole table, as the changes that build it from nothing or as gzipped JSON. */
#include "lib/iceberg/metadata_file.h"
#include "lib/iceberg/table/inline_list.h"
#include "lib/iceberg/table/parse.h"
#include "lib/iceberg/table/replay.h"
#include "lib/proto/proto.h"

#define PUSH(name, ...) delta_push(memory, delta, CHANGE(name, __VA_ARGS__))

static void store_header(arena *memory, const table_metadata *table, StoredMetadataDelta *delta) {
    delta->elapsed_ms = table->last_updated_ms;
    PUSH(SET_FORMAT_VERSION, .set_format_version = table->format_version);
    PUSH(SET_UUID, .set_uuid = proto_bytes(SLICE_OF(table->id)));
    PUSH(SET_LOCATION, .set_location = table->location);
    properties all = table_properties(memory, table);
    for (size_t i = 0; i < all.count; i++) {
        PUSH(SET_PROPERTY, .set_property = delta_property(memory, all.items[i]));
    }
    if (table->other_json != NULL) {
        PUSH(SET_OTHER_JSON, .set_other_json = table->other_json);
    }
}

static void store_definitions(arena *memory, const table_metadata *table,
                              StoredMetadataDelta *delta) {
    const definition_set *sets = table->definitions;
    const definition *last = NULL;
    for (tree_cursor at = tree_start(sets[DEFINITION_SCHEMA].by_id); tree_next(&at);
         last = at.value) {
        PUSH(ADD_SCHEMA,
             .add_schema = schema_encode(memory, last, ((const definition *)at.value)->schema));
    }
    for (tree_cursor at = tree_start(sets[DEFINITION_SPEC].by_id); tree_next(&at);) {
        PUSH(ADD_SPEC, .add_spec = ((const definition *)at.value)->spec);
    }
    for (tree_cursor at = tree_start(sets[DEFINITION_ORDER].by_id); tree_next(&at);) {
        PUSH(ADD_SORT_ORDER, .add_sort_order = ((const definition *)at.value)->order);
    }
    for (definition_kind kind = 0; kind < DEFINITION_KINDS; kind++) {
        if (sets[kind].current_id != 0) {
            PUSH(SELECT_DEFINITION,
                 .select_definition = delta_definition_id(memory, kind, sets[kind].current_id));
        }
    }
}

static void store_snapshots(arena *memory, const table_metadata *table,
                            StoredMetadataDelta *delta) {
    const snapshot *last = NULL;
    for (tree_cursor at = tree_start(table->snapshots); tree_next(&at); last = at.value) {
        SCOPED(arena_release) arena scratch = {0};
        snapshot_draft draft = snapshot_open(&scratch, at.value);
        PUSH(ADD_SNAPSHOT, .add_snapshot = snapshot_encode(memory, table, last, &draft));
    }
    for (tree_cursor at = tree_start(table->refs); tree_next(&at);) {
        PUSH(SET_REF, .set_ref = (ApiSnapshotRef *)at.value);
    }
}

static void store_logs(arena *memory, const table_metadata *table, StoredMetadataDelta *delta) {
    const log_entry *last = NULL;
    for (tree_cursor at = tree_start(table->snapshot_log.entries); tree_next(&at);
         last = at.value) {
        const log_entry *entry = at.value;
        PUSH(LOG_SNAPSHOT, .log_snapshot = snapshot_log_encode(
                               memory, table, last, entry->timestamp_ms, entry->snapshot_id));
    }
    path_habit habit = metadata_file_habit(memory, table);
    int64_t last_ms = 0;
    for (tree_cursor at = tree_start(table->metadata_log.entries); tree_next(&at);) {
        const log_entry *entry = at.value;
        StoredMetadataLogDelta *stored = PROTO_NEW(memory, StoredMetadataLogDelta);
        stored->file = path_encode(memory, habit, entry->file);
        stored->elapsed_ms = wrapping_subtract(entry->timestamp_ms, last_ms);
        last_ms = entry->timestamp_ms;
        PUSH(LOG_FILE, .log_file = stored);
    }
}

static void store_attachments(arena *memory, const table_metadata *table,
                              StoredMetadataDelta *delta) {
    for (tree_cursor at = tree_start(table->statistics); tree_next(&at);) {
        PUSH(SET_STATISTICS, .set_statistics = (ApiStatisticsFile *)at.value);
    }
    for (tree_cursor at = tree_start(table->partition_statistics); tree_next(&at);) {
        PUSH(SET_PARTITION_STATISTICS,
             .set_partition_statistics = (ApiPartitionStatisticsFile *)at.value);
    }
    for (tree_cursor at = tree_start(table->encryption_keys); tree_next(&at);) {
        PUSH(ADD_ENCRYPTION_KEY, .add_encryption_key = (ApiEncryptedKey *)at.value);
    }
}

static StoredMetadataDelta *store_structure(arena *memory, const table_metadata *table) {
    StoredMetadataDelta *delta = PROTO_NEW(memory, StoredMetadataDelta);
    store_header(memory, table, delta);
    store_definitions(memory, table, delta);
    store_snapshots(memory, table, delta);
    store_logs(memory, table, delta);
    store_attachments(memory, table, delta);
    StoredMetadataCounters *counters = PROTO_NEW(memory, StoredMetadataCounters);
    counters->last_column_id = table->last_column_id;
    counters->last_partition_id = table->last_partition_id;
    counters->last_sequence_number = table->last_sequence_number;
    counters->next_row_id = table->next_row_id;
    PUSH(SET_COUNTERS, .set_counters = counters);
    return delta;
}

static void store_lists(arena *memory, const table_metadata *table, StoredMetadataDelta *delta) {
    const inline_list *last = NULL;
    for (tree_cursor at = tree_start(table->lists_by_serial); tree_next(&at); last = at.value) {
        PUSH(ADD_LIST, .add_list = inline_list_encode(memory, table, last,
                                                      last == NULL ? 0 : last->serial, at.value));
    }
    StoredInlineListProgress *progress = PROTO_NEW(memory, StoredInlineListProgress);
    progress->last_serial = table->last_list_serial;
    progress->written_through = table->lists_written_through;
    for (tree_cursor at = tree_start(table->released_lists); tree_next(&at);) {
        PROTO_PUSH(memory, progress, released, ((const snapshot *)at.value)->numbers.id);
    }
    PUSH(SET_LIST_PROGRESS, .set_list_progress = progress);
}

StoredFullMetadata *table_metadata_store(arena *memory, const table_metadata *table,
                                         metadata_codec codec) {
    arena_hold(memory, shared_retain(table));
    StoredFullMetadata *stored = PROTO_NEW(memory, StoredFullMetadata);
    if (codec == CODEC_GZIP) {
        SCOPED(buffer_release) buffer json = {0};
        table_metadata_render(table, SNAPSHOTS_ALL, &json);
        stored->codec_case = STORED_FULL_METADATA__CODEC_GZIP;
        stored->gzip = proto_bytes(metadata_file_gzip(memory, buffer_slice(&json)));
    } else {
        stored->codec_case = STORED_FULL_METADATA__CODEC_STRUCTURAL;
        stored->structural = store_structure(memory, table);
    }
    if (table->last_list_serial != 0) {
        StoredMetadataDelta lists = STORED_METADATA_DELTA__INIT;
        store_lists(memory, table, &lists);
        stored->inline_lists = lists.changes;
        stored->n_inline_lists = lists.n_changes;
    }
    return stored;
}

static bool is_about_lists(const StoredMetadataChange *change) {
    return change->change_case == CHANGE_CASE(ADD_LIST) ||
           change->change_case == CHANGE_CASE(SET_LIST_PROGRESS);
}

static status restore(arena *memory, const StoredFullMetadata *stored, const table_metadata **out) {
    table_metadata *table = NULL;
    if (stored->codec_case == STORED_FULL_METADATA__CODEC_GZIP) {
        /* No limit: a table that commits have grown must stay readable. */
        TRY(table_parse(memory, slice_of_proto(stored->gzip), SIZE_MAX, &table));
    } else {
        REQUIRE(stored->codec_case == STORED_FULL_METADATA__CODEC_STRUCTURAL, STORE_DAMAGED,
                "it names no codec");
        TRY(replay_delta(memory, NULL, NULL, stored->structural, &table));
    }
    for (size_t i = 0; i < stored->n_inline_lists; i++) {
        REQUIRE(is_about_lists(stored->inline_lists[i]), STORE_DAMAGED,
                "its inline lists hold another change");
        TRY(replay_change(table, stored->inline_lists[i]));
    }
    *out = table;
    return OK;
}

status table_metadata_restore(arena *memory, const StoredFullMetadata *stored,
                              const table_metadata **out) {
    return status_as(REASON_STORE_DAMAGED,
                     status_wrap(restore(memory, stored, out), "A stored table is damaged"));
}
