/* A snapshot in memory. Its texts are held once, as the JSON that a load copies, and are read back
 * out of that when a commit or a store needs them. */
#pragma once

#include "lib/base/properties.h"
#include "protos/growler/format/v1/table.pb-c.h"

/* A number that is absent is 0. */
typedef struct {
    int64_t id;
    int64_t parent_id;
    int64_t sequence_number;
    int64_t timestamp_ms;
    int64_t first_row_id;
    int64_t added_rows;
    int32_t schema_id;
    bool has_parent;
    bool has_schema;
    bool has_first_row;
    bool has_added_rows;
} snapshot_numbers;

/* The form to work with. */
typedef struct {
    snapshot_numbers numbers;
    properties summary;           /* With `operation`, unless it is empty. */
    const char *manifest_list;    /* Empty if it has none. */
    StoredSnapshotExtras *extras; /* Usually NULL. */
} snapshot_draft;

/* The form to keep: a shared block. */
typedef struct {
    snapshot_numbers numbers;
    uint64_t ordinal; /* Orders a table's snapshots. */
    StoredSnapshotExtras *extras;
    /* Where in `json` these values start, or 0 if they are absent. */
    uint32_t summary_at;
    uint32_t manifest_list_at;
    uint32_t json_size;
    char json[];
} snapshot;

MUST_USE const snapshot *snapshot_new(const snapshot_draft *draft, uint64_t ordinal);

/* Both accept NULL, and give an empty value. */
properties snapshot_summary(arena *memory, const snapshot *kept);
const char *snapshot_manifest_list(arena *memory, const snapshot *kept);
/* Borrows the extras. */
snapshot_draft snapshot_open(arena *memory, const snapshot *kept);

/* Checks what can be checked without a table. */
MUST_USE status snapshot_from_api(arena *memory, const ApiSnapshot *given, snapshot_draft *out);
ApiSnapshot *snapshot_to_api(arena *memory, const snapshot *kept);

/* The JSON members that have fields of their own. Ends with NULL. */
extern const char *const snapshot_members[];
