#include "lib/iceberg/metadata_file.h"
#include "lib/iceberg/table/codec.h"
#include "lib/proto/proto.h"

enum {
    ANCESTORS_MAX = 16,
    /* A summary this small is not worth a search for a closer ancestor. */
    SUMMARY_BYTES_SMALL = 48,
};

/* NULL unless the table has it and it is no later than `last`. */
static const snapshot *parent_of(const table_metadata *table, const snapshot *last,
                                 const snapshot_numbers *child) {
    const snapshot *parent = child->has_parent ? table_snapshot(table, child->parent_id) : NULL;
    return parent != NULL && last != NULL && parent->ordinal <= last->ordinal ? parent : NULL;
}

static snapshot_numbers numbers_or_zeros(const snapshot *last) {
    return last == NULL ? (snapshot_numbers){0} : last->numbers;
}

static path_habit list_habit(arena *memory, const table_metadata *table, const snapshot *last,
                             int64_t id) {
    const char *neighbour = snapshot_manifest_list(memory, last);
    const char *folder = text_is_empty(neighbour)
                             ? arena_printf(memory, "%s/", table_metadata_folder(memory, table))
                             : path_folder(memory, neighbour);
    return (path_habit){folder, PATH_MANIFEST_LIST, id};
}

static size_t packed_size(const StoredSummaryDelta *summary) {
    return protobuf_c_message_get_packed_size(&summary->base);
}

static StoredSummaryDelta *encode_summary(arena *scratch, const table_metadata *table,
                                          const snapshot *last, const snapshot_draft *draft) {
    const snapshot *ancestor = parent_of(table, last, &draft->numbers);
    properties parent = snapshot_summary(scratch, ancestor);
    StoredSummaryDelta *best =
        summary_encode(scratch, ancestor == NULL ? NULL : &parent, parent, draft->summary);
    for (uint32_t back = 1;
         back < ANCESTORS_MAX && ancestor != NULL && packed_size(best) > SUMMARY_BYTES_SMALL;
         back++) {
        ancestor = parent_of(table, last, &ancestor->numbers);
        StoredSummaryDelta *other =
            summary_encode(scratch, &parent, snapshot_summary(scratch, ancestor), draft->summary);
        other->ancestor = back;
        best = ancestor != NULL && packed_size(other) < packed_size(best) ? other : best;
    }
    return best;
}

static status decode_summary(arena *memory, const table_metadata *table,
                             const StoredSummaryDelta *stored, snapshot_draft *draft) {
    REQUIRE(stored != NULL && stored->ancestor < ANCESTORS_MAX, STORE_DAMAGED,
            "a snapshot has no usable summary");
    const snapshot *last = tree_last(table->snapshots);
    const snapshot *parent = parent_of(table, last, &draft->numbers);
    const snapshot *ancestor = parent;
    for (uint32_t back = 0; back < stored->ancestor; back++) {
        ancestor = ancestor == NULL ? NULL : parent_of(table, last, &ancestor->numbers);
        REQUIRE(ancestor != NULL, STORE_DAMAGED, "a summary builds on a snapshot that is missing");
    }
    properties of_parent = snapshot_summary(memory, parent);
    return summary_decode(memory, parent == NULL ? NULL : &of_parent,
                          ancestor == parent ? of_parent : snapshot_summary(memory, ancestor),
                          stored, &draft->summary);
}

static void encode_numbers(const snapshot *last, const snapshot_numbers *given,
                           StoredSnapshotDelta *out) {
    snapshot_numbers before = numbers_or_zeros(last);
    out->id = given->id;
    out->skipped_sequence_numbers =
        wrapping_subtract(given->sequence_number, wrapping_add(before.sequence_number, 1));
    out->elapsed_ms = wrapping_subtract(given->timestamp_ms, before.timestamp_ms);
    if (given->has_parent && (last == NULL || given->parent_id != before.id)) {
        out->parent_case = STORED_SNAPSHOT_DELTA__PARENT_PARENT_ID;
        out->parent_id = given->parent_id;
    } else if (!given->has_parent && last != NULL) {
        out->parent_case = STORED_SNAPSHOT_DELTA__PARENT_NO_PARENT;
        out->no_parent = true;
    }
    if (given->has_schema && (!before.has_schema || given->schema_id != before.schema_id)) {
        out->schema_case = STORED_SNAPSHOT_DELTA__SCHEMA_SCHEMA_ID;
        out->schema_id = given->schema_id;
    } else if (!given->has_schema && before.has_schema) {
        out->schema_case = STORED_SNAPSHOT_DELTA__SCHEMA_NO_SCHEMA;
        out->no_schema = true;
    }
    if (given->has_first_row) {
        out->first_row_case = STORED_SNAPSHOT_DELTA__FIRST_ROW_SKIPPED_ROW_IDS;
        out->skipped_row_ids = wrapping_subtract(
            given->first_row_id, wrapping_add(before.first_row_id, before.added_rows));
    }
    if (given->has_added_rows) {
        out->rows_case = STORED_SNAPSHOT_DELTA__ROWS_ADDED_ROWS;
        out->added_rows = given->added_rows;
    }
}

static snapshot_numbers decode_numbers(const snapshot *last, const StoredSnapshotDelta *stored) {
    snapshot_numbers before = numbers_or_zeros(last);
    snapshot_numbers out = {
        .id = stored->id,
        .sequence_number =
            wrapping_add(wrapping_add(before.sequence_number, 1), stored->skipped_sequence_numbers),
        .timestamp_ms = wrapping_add(before.timestamp_ms, stored->elapsed_ms),
    };
    if (stored->parent_case != STORED_SNAPSHOT_DELTA__PARENT_NO_PARENT) {
        bool is_given = stored->parent_case == STORED_SNAPSHOT_DELTA__PARENT_PARENT_ID;
        out.has_parent = is_given || last != NULL;
        out.parent_id = is_given ? stored->parent_id : before.id;
    }
    if (stored->schema_case != STORED_SNAPSHOT_DELTA__SCHEMA_NO_SCHEMA) {
        bool is_given = stored->schema_case == STORED_SNAPSHOT_DELTA__SCHEMA_SCHEMA_ID;
        out.has_schema = is_given || before.has_schema;
        out.schema_id = is_given ? stored->schema_id : before.schema_id;
    }
    if (stored->first_row_case == STORED_SNAPSHOT_DELTA__FIRST_ROW_SKIPPED_ROW_IDS) {
        out.has_first_row = true;
        out.first_row_id = wrapping_add(wrapping_add(before.first_row_id, before.added_rows),
                                        stored->skipped_row_ids);
    }
    if (stored->rows_case == STORED_SNAPSHOT_DELTA__ROWS_ADDED_ROWS) {
        out.has_added_rows = true;
        out.added_rows = stored->added_rows;
    }
    return out;
}

static void encode_list(arena *memory, path_habit habit, const snapshot_draft *draft,
                        StoredSnapshotDelta *out) {
    if (text_equal(draft->manifest_list,
                   path_of_server_list(memory, habit.folder, &draft->numbers))) {
        out->list_case = STORED_SNAPSHOT_DELTA__LIST_SERVER_NAMED_LIST;
        out->server_named_list = true;
    } else {
        out->list_case = STORED_SNAPSHOT_DELTA__LIST_MANIFEST_LIST;
        out->manifest_list = path_encode(memory, habit, draft->manifest_list);
    }
}

StoredSnapshotDelta *snapshot_encode(arena *memory, const table_metadata *table,
                                     const snapshot *last, const snapshot_draft *draft) {
    SCOPED(arena_release) arena scratch = {0};
    StoredSnapshotDelta stored = STORED_SNAPSHOT_DELTA__INIT;
    encode_numbers(last, &draft->numbers, &stored);
    if (!text_is_empty(draft->manifest_list)) {
        encode_list(&scratch, list_habit(&scratch, table, last, stored.id), draft, &stored);
    }
    stored.summary = encode_summary(&scratch, table, last, draft);
    stored.extras = draft->extras;
    return proto_copy(memory, &stored.base);
}

status snapshot_decode(arena *memory, const table_metadata *table,
                       const StoredSnapshotDelta *stored, snapshot_draft *out) {
    const snapshot *last = tree_last(table->snapshots);
    *out = (snapshot_draft){
        .numbers = decode_numbers(last, stored), .manifest_list = "", .extras = stored->extras};
    TRY(stored->extras == NULL ? OK : metadata_check_other_members(stored->extras->other_json));
    path_habit habit = list_habit(memory, table, last, stored->id);
    if (stored->list_case == STORED_SNAPSHOT_DELTA__LIST_SERVER_NAMED_LIST) {
        out->manifest_list = path_of_server_list(memory, habit.folder, &out->numbers);
    } else if (stored->list_case == STORED_SNAPSHOT_DELTA__LIST_MANIFEST_LIST) {
        TRY(path_decode(memory, habit, stored->manifest_list, &out->manifest_list));
    }
    return decode_summary(memory, table, stored->summary, out);
}

static const snapshot *next_to_be_logged(const table_metadata *table, const log_entry *last) {
    const snapshot *logged = last == NULL ? NULL : table_snapshot(table, last->snapshot_id);
    tree_cursor at =
        tree_seek(table->snapshots, TREE_KEY(logged == NULL ? 0 : logged->ordinal + 1));
    return tree_next(&at) ? at.value : NULL;
}

StoredSnapshotLogDelta *snapshot_log_encode(arena *memory, const table_metadata *table,
                                            const log_entry *last, int64_t timestamp_ms,
                                            int64_t snapshot_id) {
    StoredSnapshotLogDelta *stored = PROTO_NEW(memory, StoredSnapshotLogDelta);
    const snapshot *logged = table_snapshot(table, snapshot_id);
    if (logged == NULL || logged != next_to_be_logged(table, last)) {
        stored->snapshot_case = STORED_SNAPSHOT_LOG_DELTA__SNAPSHOT_SNAPSHOT_ID;
        stored->snapshot_id = snapshot_id;
    }
    stored->after_ms = wrapping_subtract(timestamp_ms, numbers_or_zeros(logged).timestamp_ms);
    return stored;
}

status snapshot_log_decode(const table_metadata *table, const StoredSnapshotLogDelta *stored,
                           int64_t *timestamp_ms, int64_t *snapshot_id) {
    bool is_given = stored->snapshot_case == STORED_SNAPSHOT_LOG_DELTA__SNAPSHOT_SNAPSHOT_ID;
    const snapshot *logged = is_given
                                 ? table_snapshot(table, stored->snapshot_id)
                                 : next_to_be_logged(table, tree_last(table->snapshot_log.entries));
    REQUIRE(is_given || logged != NULL, STORE_DAMAGED, "there is no next snapshot to log");
    *snapshot_id = is_given ? stored->snapshot_id : logged->numbers.id;
    *timestamp_ms = wrapping_add(numbers_or_zeros(logged).timestamp_ms, stored->after_ms);
    return OK;
}
