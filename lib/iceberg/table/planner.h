/* Turns a commit's updates into stored changes. Each update is checked against the table as the
 * updates before it left it, and emits only what has an effect. The rules are those of Java's
 * TableMetadata.Builder. */
#pragma once

#include "lib/iceberg/schema_index.h"
#include "lib/iceberg/table/inline_list.h"
#include "lib/iceberg/table/replay.h"

typedef struct {
    int64_t timestamp_ms;
    int64_t snapshot_id;
    bool is_added; /* By this commit. */
} main_move;

typedef struct {
    arena *memory;
    const table_context *context;
    const table_metadata *base; /* NULL for a table that does not exist. */
    table_metadata *table;
    StoredMetadataDelta *delta;
    table_plan *plan;
    int64_t now_ms; /* Never before the base's time. */

    const definition *last_added[DEFINITION_KINDS]; /* The arena holds these. */
    bool layout_changed;
    size_t visits;
    tree indexes; /* Of the schemas that have been current, by address. */

    /* `snapshot-log` depends on the commit as a whole, so it is written last, from these. */
    tree added_snapshots; /* By id. */
    StoredSnapshotIds removed_snapshots;
    main_move *main_moves;
    size_t main_move_count;
} planner;

/* Adds a change to the delta, and applies it to the table. */
MUST_USE status planner_emit(planner *work, StoredMetadataChange change);
#define EMIT(work, name, ...) planner_emit(work, CHANGE(name, __VA_ARGS__))

/* For an update whose work grows with the table, which a commit could repeat without end. */
MUST_USE status planner_visit(planner *work, size_t count);

typedef status update_planner(planner *work, const ApiTableUpdate *update);

/* plan_layout.c */
update_planner plan_add_schema, plan_set_current_schema, plan_remove_schemas;
update_planner plan_add_spec, plan_set_default_spec, plan_remove_partition_specs;
update_planner plan_add_sort_order, plan_set_default_sort_order;
/* Whether the current schema, spec and order exist and fit together. */
MUST_USE status plan_check_layout(planner *work);

/* plan_snapshots.c */
update_planner plan_add_snapshot, plan_remove_snapshots, plan_set_snapshot_ref,
    plan_remove_snapshot_ref;
MUST_USE status plan_check_operation(const char *operation);
MUST_USE status plan_snapshot(planner *work, const snapshot_draft *draft);
MUST_USE status plan_ref(planner *work, const ApiSnapshotRef *ref);
MUST_USE status plan_snapshot_log(planner *work);

/* plan_expiry.c */
update_planner plan_expire_snapshots;

/* plan_manifests.c */
update_planner plan_commit_manifests;
/* manifest_summary.c: the summary of a snapshot that turned `before` into `after`. */
properties manifest_summary(arena *memory, const ApiCommitManifests *commit, const snapshot *parent,
                            live_counts before, live_counts after);
