/* Engines plan with a summary's totals, so one that can't be known is left out, never guessed. */
#include "lib/iceberg/table/planner.h"
#include "lib/proto/proto.h"

typedef struct {
    int64_t added;
    int64_t removed;
} movement;

/* A NULL value removes what the caller gave for its key. */
typedef struct {
    arena *memory;
    property items[(3 * TOTAL_KINDS) + 1];
    size_t count;
} summary_edits;

static void set_text(summary_edits *edits, const char *key, const char *value) {
    edits->items[edits->count++] = (property){key, value};
}

static void set_count(summary_edits *edits, const char *key, int64_t count, bool is_shown) {
    set_text(edits, key, is_shown ? text_from_int64(edits->memory, count) : NULL);
}

static live_counts count_added(const ApiCommitManifests *commit) {
    live_counts added = {0};
    for (size_t i = 0; i < commit->n_added; i++) {
        const ApiManifestFile *entry = commit->added[i];
        if (entry->content == API_MANIFEST_CONTENT__MANIFEST_CONTENT_DELETES) {
            added.delete_files += entry->added_files_count;
        } else {
            added.data_files += entry->added_files_count;
            added.records = wrapping_add(added.records, entry->added_rows_count);
        }
    }
    return added;
}

/* What is removed is what neither survives nor is added, which covers manifests dropped whole. */
static movement set_counted(summary_edits *edits, total_kind kind, int64_t before, int64_t added,
                            int64_t after, bool is_known) {
    movement moved = {added, wrapping_subtract(wrapping_add(before, added), after)};
    set_count(edits, summary_totals[kind].added, moved.added, moved.added > 0);
    set_count(edits, summary_totals[kind].removed, moved.removed, is_known && moved.removed > 0);
    set_count(edits, summary_totals[kind].total, after, is_known && after >= 0);
    return moved;
}

/* Whether the caller gave one of these kinds' entries for each way in which files moved. */
static bool is_told(properties given, movement files, total_kind first, total_kind last) {
    bool knows_added = files.added == 0;
    bool knows_removed = files.removed == 0;
    for (total_kind kind = first; kind <= last; kind++) {
        knows_added = knows_added || properties_get(given, summary_totals[kind].added) != NULL;
        knows_removed =
            knows_removed || properties_get(given, summary_totals[kind].removed) != NULL;
    }
    return knows_added && knows_removed;
}

properties manifest_summary(arena *memory, const ApiCommitManifests *commit, const snapshot *parent,
                            live_counts before, live_counts after) {
    properties given = PROTO_MAP(memory, commit, summary);
    properties of_parent = snapshot_summary(memory, parent);
    const properties *previous = parent == NULL ? NULL : &of_parent;
    live_counts added = count_added(commit);
    bool is_known = before.uncounted == 0 && after.uncounted == 0;

    summary_edits edits = {.memory = memory};
    set_text(&edits, "operation", commit->operation);
    set_counted(&edits, TOTAL_RECORDS, before.records, added.records, after.records, is_known);
    movement data = set_counted(&edits, TOTAL_DATA_FILES, before.data_files, added.data_files,
                                after.data_files, is_known);
    movement deletes = set_counted(&edits, TOTAL_DELETE_FILES, before.delete_files,
                                   added.delete_files, after.delete_files, is_known);

    movement files = {data.added + deletes.added, wrapping_add(data.removed, deletes.removed)};
    bool knows_size = is_known && is_told(given, files, TOTAL_FILES_SIZE, TOTAL_FILES_SIZE);
    set_text(&edits, summary_totals[TOTAL_FILES_SIZE].total,
             knows_size ? summary_next_total(memory, TOTAL_FILES_SIZE, previous, given) : NULL);
    bool knows_deletes = is_told(given, deletes, TOTAL_POSITION_DELETES, TOTAL_EQUALITY_DELETES);
    for (total_kind kind = TOTAL_POSITION_DELETES; kind <= TOTAL_EQUALITY_DELETES; kind++) {
        const char *total =
            knows_deletes ? summary_next_total(memory, kind, previous, given) : NULL;
        set_text(&edits, summary_totals[kind].total, after.delete_files == 0 ? "0" : total);
    }
    return properties_merge(memory, given, properties_from(memory, edits.items, edits.count));
}
