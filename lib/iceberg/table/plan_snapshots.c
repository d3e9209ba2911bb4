/* Updates to snapshots and refs, and what they do to `snapshot-log`. */
#include "lib/iceberg/table/parts.h"
#include "lib/iceberg/table/planner.h"
#include "lib/proto/proto.h"

/* A stale number is a conflict rather than a fault: the client rebuilds its commit and retries. */
static status check_numbers(const table_metadata *table, const snapshot_numbers *numbers) {
    REQUIRE(table_snapshot(table, numbers->id) == NULL, INVALID_ARGUMENT,
            "Snapshot already exists for id: %" PRId64, numbers->id);
    if (table->format_version == 1) {
        REQUIRE(numbers->sequence_number == 0, INVALID_ARGUMENT,
                "Sequence number must be 0 in v1: %" PRId64, numbers->sequence_number);
        return OK;
    }
    REQUIRE(!numbers->has_parent || numbers->sequence_number > table->last_sequence_number,
            REQUIREMENT_FAILED,
            "Validation failed, please retry: Cannot add snapshot with sequence number %" PRId64
            " older than last sequence number %" PRId64,
            numbers->sequence_number, table->last_sequence_number);
    if (table->format_version < FORMAT_VERSION_ROW_IDS) {
        return OK;
    }
    REQUIRE(numbers->has_first_row, INVALID_ARGUMENT,
            "Cannot add a snapshot: first-row-id is null");
    REQUIRE(numbers->first_row_id >= table->next_row_id, REQUIREMENT_FAILED,
            "Validation failed, please retry: Cannot add a snapshot, first-row-id is behind table "
            "next-row-id: %" PRId64 " < %" PRId64,
            numbers->first_row_id, table->next_row_id);
    REQUIRE(numbers->added_rows <= INT64_MAX - numbers->first_row_id, INVALID_ARGUMENT,
            "Cannot add a snapshot: added-rows takes the table's row ids past 64 bits");
    return OK;
}

status plan_snapshot(planner *work, const snapshot_draft *draft) {
    table_metadata *table = work->table;
    for (definition_kind kind = 0; kind < DEFINITION_KINDS; kind++) {
        REQUIRE(table->definitions[kind].by_id.count > 0, INVALID_ARGUMENT,
                "Attempting to add a snapshot before a %s is added",
                definition_names_of[kind].noun);
    }
    TRY(check_numbers(table, &draft->numbers));
    TRY(EMIT(work, ADD_SNAPSHOT,
             .add_snapshot =
                 snapshot_encode(work->memory, table, tree_last(table->snapshots), draft)));
    tree_put(&work->added_snapshots, ID_KEY(draft->numbers.id), tree_last(table->snapshots));
    return OK;
}

/* Java takes any word, but PyIceberg can't load a table that has one which the spec doesn't. */
status plan_check_operation(const char *operation) {
    static const char *const known[] = {"append", "replace", "overwrite", "delete"};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (text_equal(operation, known[i])) {
            return OK;
        }
    }
    return FAIL(INVALID_ARGUMENT,
                "Unknown operation '%s': expected append, replace, overwrite or delete", operation);
}

status plan_add_snapshot(planner *work, const ApiTableUpdate *update) {
    snapshot_draft draft;
    TRY(snapshot_from_api(work->memory, update->add_snapshot, &draft));
    REQUIRE(!text_is_empty(draft.manifest_list) || work->table->format_version == 1,
            INVALID_ARGUMENT, "Cannot add a snapshot without a manifest list in format v%d",
            work->table->format_version);
    const char *operation = properties_get(draft.summary, "operation");
    TRY(operation == NULL ? OK : plan_check_operation(operation));
    return plan_snapshot(work, &draft);
}

status plan_remove_snapshots(planner *work, const ApiTableUpdate *update) {
    const ApiRemoveSnapshots *given = update->remove_snapshots;
    StoredSnapshotIds *removed = PROTO_NEW(work->memory, StoredSnapshotIds);
    SCOPED(tree_release) tree seen = {0};
    for (size_t i = 0; i < given->n_snapshot_ids; i++) {
        int64_t id = given->snapshot_ids[i];
        const snapshot *found = table_snapshot(work->table, id);
        if (found != NULL && tree_get(seen, ID_KEY(id)) == NULL) {
            tree_put(&seen, ID_KEY(id), found);
            PROTO_PUSH(work->memory, removed, ids, id);
            PROTO_PUSH(work->memory, &work->removed_snapshots, ids, id);
        }
    }
    return removed->n_ids == 0 ? OK : EMIT(work, REMOVE_SNAPSHOTS, .remove_snapshots = removed);
}

status plan_ref(planner *work, const ApiSnapshotRef *ref) {
    const table_metadata *table = work->table;
    TRY(ref_check(ref));
    const ApiSnapshotRef *existing = table_ref(table, ref->name);
    if (existing != NULL && proto_equal(&existing->base, &ref->base)) {
        return OK;
    }
    const snapshot *head = table_snapshot(table, ref->snapshot_id);
    REQUIRE(head != NULL, INVALID_ARGUMENT, "Cannot set %s to unknown snapshot: %" PRId64,
            ref->name, ref->snapshot_id);
    if (text_equal(ref->name, MAIN_BRANCH)) {
        bool is_added = tree_get(work->added_snapshots, ID_KEY(ref->snapshot_id)) != NULL;
        main_move move = {is_added ? head->numbers.timestamp_ms : work->now_ms, ref->snapshot_id,
                          is_added};
        ARENA_PUSH(work->memory, work->main_moves, work->main_move_count, move);
        ApiSnapshotRef advanced = table_branch_at(table, MAIN_BRANCH, ref->snapshot_id);
        if (head == tree_last(table->snapshots) && proto_equal(&advanced.base, &ref->base)) {
            return EMIT(work, ADVANCE_MAIN, .advance_main = true);
        }
    }
    return EMIT(work, SET_REF, .set_ref = proto_copy(work->memory, &ref->base));
}

status plan_set_snapshot_ref(planner *work, const ApiTableUpdate *update) {
    ApiSnapshotRef ref = *update->set_snapshot_ref;
    if (ref.type == API_REF_TYPE__REF_TYPE_UNSPECIFIED) {
        ref.type = API_REF_TYPE__REF_TYPE_BRANCH;
    }
    return plan_ref(work, &ref);
}

status plan_remove_snapshot_ref(planner *work, const ApiTableUpdate *update) {
    const char *name = update->remove_snapshot_ref;
    return table_ref(work->table, name) == NULL ? OK : EMIT(work, REMOVE_REF, .remove_ref = name);
}

/* An entry whose snapshot is gone takes all earlier ones with it, or time travel to the gap would
 * find the wrong snapshot. Also gives the first of this commit's moves that survives. */
static status trim_log(planner *work, size_t *first_move) {
    const table_metadata *table = work->table;
    uint64_t keep_from = table->snapshot_log_sound_from;
    for (size_t i = 0; i < work->removed_snapshots.n_ids; i++) {
        int64_t id = work->removed_snapshots.ids[i];
        const log_entry *entry = tree_get(table->last_logged, ID_KEY(id));
        if (entry != NULL && table_snapshot(table, id) == NULL) {
            keep_from = MAX(keep_from, entry->ordinal + 1);
        }
    }
    for (size_t i = 0; i < work->main_move_count; i++) {
        if (table_snapshot(table, work->main_moves[i].snapshot_id) == NULL) {
            keep_from = table->snapshot_log.next_ordinal;
            *first_move = i + 1;
        }
    }
    uint64_t first = history_first_ordinal(&table->snapshot_log);
    return keep_from <= first
               ? OK
               : EMIT(work, TRIM_SNAPSHOT_LOG, .trim_snapshot_log = keep_from - first);
}

static status log_move(planner *work, main_move move) {
    const log_entry *last = tree_last(work->table->snapshot_log.entries);
    REQUIRE(last == NULL || !time_goes_back(last->timestamp_ms, move.timestamp_ms),
            INVALID_ARGUMENT,
            "Invalid timestamp %" PRId64 " of snapshot %" PRId64
            ": more than a minute before the last snapshot log entry at %" PRId64,
            move.timestamp_ms, move.snapshot_id, last->timestamp_ms);
    REQUIRE(!time_goes_back(move.timestamp_ms, work->now_ms), INVALID_ARGUMENT,
            "Invalid timestamp %" PRId64 " of snapshot %" PRId64
            ": more than a minute after the catalog's time, %" PRId64,
            move.timestamp_ms, move.snapshot_id, work->now_ms);
    return EMIT(work, LOG_SNAPSHOT,
                .log_snapshot = snapshot_log_encode(work->memory, work->table, last,
                                                    move.timestamp_ms, move.snapshot_id));
}

status plan_snapshot_log(planner *work) {
    size_t first_move = 0;
    TRY(work->removed_snapshots.n_ids > 0 ? trim_log(work, &first_move) : OK);
    const ApiSnapshotRef *current = table_ref(work->table, MAIN_BRANCH);
    for (size_t i = first_move; i < work->main_move_count; i++) {
        main_move move = work->main_moves[i];
        /* No reader ever saw as current a snapshot that one commit both added and superseded. */
        if (!move.is_added || (current != NULL && current->snapshot_id == move.snapshot_id)) {
            TRY(log_move(work, move));
        }
    }
    return OK;
}
