/* What a table is made of, and the edits that keep its indexes in step. An edit checks nothing, and
 * is made only to a table that nobody else has seen yet. */
#pragma once

#include "lib/iceberg/table.h"
#include "lib/iceberg/table/definition.h"
#include "lib/iceberg/table/snapshot.h"

#define MAIN_BRANCH "main"
#define ID_KEY(id) TREE_KEY((uint64_t)(id))

enum {
    FORMAT_VERSION_DEFAULT = 2,
    FORMAT_VERSION_ROW_IDS = 3,
    FORMAT_VERSION_MAX = 3,
    PARTITION_ID_FIRST = 1000,
};

/* An entry of `snapshot-log` or of `metadata-log`. A shared block. */
typedef struct {
    uint64_t ordinal;
    int64_t timestamp_ms;
    int64_t snapshot_id;
    char file[];
} log_entry;

typedef struct {
    tree entries; /* By ordinals, which have no gaps and end just before `next_ordinal`. */
    uint64_t next_ordinal;
} history;

typedef struct inline_list inline_list;

struct table_metadata {
    uint64_t draft_number; /* Unlike its address, never that of another table in this process. */
    int32_t format_version;
    uuid id;
    const char *location;   /* A shared block, as every value in a tree is. */
    const char *other_json; /* A shared block, or NULL. */
    int64_t last_updated_ms;
    int64_t last_sequence_number;
    int64_t next_row_id;
    int32_t last_column_id;
    int32_t last_partition_id;
    definition_set definitions[DEFINITION_KINDS];
    tree properties; /* Texts, by key with its NUL. */

    tree snapshots; /* By ordinal. */
    tree snapshots_by_id;
    tree refs;             /* ApiSnapshotRef, by name. */
    tree refs_by_snapshot; /* The same, by snapshot id and then name. */
    history snapshot_log;
    tree last_logged; /* Each snapshot's latest entry in `snapshot_log`, by id. */
    /* The ordinal after the last entry that named an unknown snapshot when it was appended. */
    uint64_t snapshot_log_sound_from;
    history metadata_log;

    tree statistics;           /* ApiStatisticsFile, by snapshot id. */
    tree partition_statistics; /* ApiPartitionStatisticsFile, by snapshot id. */
    tree encryption_keys;      /* ApiEncryptedKey, by id. */

    tree lists; /* inline_list, by snapshot id. */
    tree lists_by_serial;
    tree released_lists; /* The snapshots whose lists were inline, by id. */
    uint64_t last_list_serial;
    uint64_t lists_written_through;
};

/* A table to edit, which the arena holds: a copy of `base`, or empty if that is NULL. */
table_metadata *table_draft(arena *memory, const table_metadata *base);

/* Stores a copy of the text in a table's field. */
void table_set_text(const char **field, const char *text);
const char *path_without_trailing_slash(arena *memory, const char *path);
/* A NULL value removes the key. */
void table_set_property(table_metadata *table, const char *key, const char *value);
properties table_properties(arena *memory, const table_metadata *table);
/* Stores a copy of the message. */
void table_put_message(tree *map, slice key, const ProtobufCMessage *message);

/* Look-ups give NULL for what is absent. */
const snapshot *table_snapshot(const table_metadata *table, int64_t id);
const ApiSnapshotRef *table_ref(const table_metadata *table, const char *name);
/* A branch as it would be at that snapshot, with any retention limits that it has. */
ApiSnapshotRef table_branch_at(const table_metadata *table, const char *name, int64_t snapshot_id);
bool table_is_branch_head(const table_metadata *table, int64_t snapshot_id);
/* By ordinal. The caller releases it. */
MUST_USE tree table_chosen_snapshots(const table_metadata *table, snapshot_choice choice);

/* Its id must be free. */
void table_add_snapshot(table_metadata *table, const snapshot_draft *draft);
/* With its refs, statistics and inline list. */
void table_remove_snapshot(table_metadata *table, int64_t id);
void table_set_ref(table_metadata *table, const ApiSnapshotRef *ref);
void table_remove_ref(table_metadata *table, const char *name);

void table_log_snapshot(table_metadata *table, int64_t timestamp_ms, int64_t snapshot_id);
void table_log_file(table_metadata *table, int64_t timestamp_ms, const char *file);
/* Both remove the oldest entries, of which there must be that many. */
void table_trim_snapshot_log(table_metadata *table, uint64_t count);
void table_trim_metadata_log(table_metadata *table, uint64_t count);

static inline uint64_t history_first_ordinal(const history *log) {
    return log->next_ordinal - log->entries.count;
}

/* Java refuses to load a table whose times go back by more than a minute. */
bool time_goes_back(int64_t earlier_ms, int64_t later_ms);

/* Arithmetic that wraps, so that any difference can be stored and undone. */
static inline int64_t wrapping_add(int64_t left, int64_t right) {
    return (int64_t)((uint64_t)left + (uint64_t)right);
}

static inline int64_t wrapping_subtract(int64_t left, int64_t right) {
    return (int64_t)((uint64_t)left - (uint64_t)right);
}
