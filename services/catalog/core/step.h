/* One change of a transaction, as the files that carry changes out see it.
 *
 * A transaction runs twice or more. A rehearsal, on the caller's thread and the latest state seen,
 * may block: it reads and writes the files that its steps need. The real run, under the journal's
 * lock and on the state that the write is conditional on, may not. So what is costly about a step
 * is kept as a plan, which holds for as long as its table stays at the same version. A real run
 * that finds a plan out of date makes another if that takes no storage, and else asks for a
 * rehearsal.
 */
#pragma once

#include "services/catalog/core/entries.h"

typedef struct {
    /* What it was made for. */
    const char *base_file; /* "" if there was no such table or view. */
    catalog_settings settings;

    uint64_t dropped_id; /* A dropped table whose files it has read, and a purge may delete. */

    status failure;
    loaded_relation relation;
    text_list locations;
    bool is_misplaced;                /* It failed because they are not free. */
    StoredRelationVersion *version;   /* NULL if nothing changes. */
    const table_metadata *delta_base; /* If that is a delta, the table that it was applied to. */
    bool writes_file_beside; /* Its metadata.json is to be written along with the record. */
    bool writes_files_after; /* Its files are to be written once the record is. */
    bool file_exists;        /* Written so, or beforehand. */
    text_list own_files;     /* To delete if the plan provably does not commit. */
    text_list expired_files; /* To delete if it does. */
} plan;

typedef struct {
    const ApiChange *change;
    plan *plan; /* The latest, if the change needs one. */

    /* From the latest run. */
    change_result result;
    uint64_t entry_id;
    bool drops_table;
    uint64_t purge_id;         /* A dropped table to purge once the transaction has committed. */
    text_list dropped_folders; /* To empty once the transaction has committed. */
} step;

typedef struct {
    const open_catalog *catalog;
    reply_needs needs;
    uint64_t request_mark; /* Of this step and the request's key. 0 if it has none. */
    bool is_rehearsal;
    bool was_contended;   /* Other commits spoilt the plans of the previous attempt. */
    const state *current; /* With the steps before this one applied. */
    store_access access;
    arena *memory;        /* For the record. */
    StoredRecord *record; /* This step's part. */
    step *step;
    struct transaction *transaction;
} step_run;

/* For what outlasts a run: plans and results. */
static inline arena *step_lasting_memory(const step_run *run) {
    return run->catalog->request.memory;
}

static inline const char *step_author(const step_run *run) {
    return author_of(run->catalog->request);
}

/* Call it before anything that blocks. It fails in the real run, with CONTENDED. */
MUST_USE status step_may_block(const step_run *run);

/* Fills a plan, in lasting memory. `entry` and `base` are NULL for a new table or view. */
typedef status (*planner)(const step_run *run, const StoredEntry *entry, const relation *base,
                          plan *out);

/* Sets `run->step->plan` to a plan for this entry's version, and returns how planning went. */
MUST_USE status step_plan(const step_run *run, const StoredEntry *entry, planner make);

MUST_USE status step_create_namespace(const step_run *run);
MUST_USE status step_update_namespace(const step_run *run);
MUST_USE status step_rename_namespace(const step_run *run);
MUST_USE status step_drop_namespace(const step_run *run);

MUST_USE status step_create_table(const step_run *run);
MUST_USE status step_register_table(const step_run *run);
MUST_USE status step_update_table(const step_run *run);
MUST_USE status step_rename_table(const step_run *run);
MUST_USE status step_drop_table(const step_run *run);
MUST_USE status step_undrop_table(const step_run *run);

MUST_USE status step_create_view(const step_run *run);
MUST_USE status step_register_view(const step_run *run);
MUST_USE status step_update_view(const step_run *run);
MUST_USE status step_rename_view(const step_run *run);
MUST_USE status step_drop_view(const step_run *run);

MUST_USE status step_create_fileset(const step_run *run);
MUST_USE status step_update_fileset(const step_run *run);
MUST_USE status step_drop_fileset(const step_run *run);

MUST_USE status step_create_model(const step_run *run);
MUST_USE status step_update_model(const step_run *run);
MUST_USE status step_drop_model(const step_run *run);
MUST_USE status step_create_model_version(const step_run *run);
MUST_USE status step_update_model_version(const step_run *run);
MUST_USE status step_drop_model_version(const step_run *run);
