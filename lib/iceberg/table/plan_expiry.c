/* The snapshot retention of Iceberg's spec. The update's limits stand in for the table's defaults,
 * as the arguments of an engine's `expire_snapshots` do. */
#include <stdlib.h>

#include "lib/iceberg/table/planner.h"
#include "lib/proto/proto.h"

typedef struct {
    const snapshot *of;
    bool is_reached; /* By a branch that does not keep it. */
    bool is_kept;
    int64_t kept_for_ms; /* The longest age limit by which a branch has kept it. */
} verdict;

/* Every snapshot's, by ordinal. */
typedef struct {
    verdict *items;
    size_t count;
} survey;

static int by_ordinal(const void *wanted, const void *item) {
    uint64_t left = ((const snapshot *)wanted)->ordinal;
    uint64_t right = ((const verdict *)item)->of->ordinal;
    return (left > right) - (left < right);
}

/* NULL if the table has no such snapshot. */
static verdict *verdict_on(const planner *work, survey all, int64_t id) {
    const snapshot *wanted = table_snapshot(work->table, id);
    return wanted == NULL ? NULL
                          : bsearch(wanted, all.items, all.count, sizeof *all.items, by_ordinal);
}

static verdict *verdict_on_parent(const planner *work, survey all, verdict *child) {
    const snapshot_numbers *numbers = &child->of->numbers;
    if (!numbers->has_parent) {
        return NULL;
    }
    return child > all.items && child[-1].of->numbers.id == numbers->parent_id
               ? child - 1
               : verdict_on(work, all, numbers->parent_id);
}

/* Branches share their ancestors, so one stops where another has gone on to the same effect. */
static status follow_branch(planner *work, const ApiSnapshotRef *ref,
                            const ApiExpireSnapshots *rule, survey all) {
    int64_t age_max_ms = ref->max_snapshot_age_ms > 0 ? ref->max_snapshot_age_ms : rule->max_age_ms;
    size_t least = (size_t)(ref->min_snapshots_to_keep > 0 ? ref->min_snapshots_to_keep
                                                           : MAX(rule->min_snapshots, 1));
    verdict *at = verdict_on(work, all, ref->snapshot_id);
    bool keeps = true;
    /* Counted, as a registered table's parents may form a circle. */
    for (size_t depth = 0; at != NULL && depth < all.count; depth++) {
        keeps =
            keeps && (depth < least || at->of->numbers.timestamp_ms >= work->now_ms - age_max_ms);
        TRY(planner_visit(work, 1));
        bool is_by_age = keeps && depth >= least;
        if (is_by_age ? at->kept_for_ms >= age_max_ms : !keeps && at->is_reached) {
            break;
        }
        *(keeps ? &at->is_kept : &at->is_reached) = true;
        at->kept_for_ms = is_by_age ? age_max_ms : at->kept_for_ms;
        at = verdict_on_parent(work, all, at);
    }
    return OK;
}

static bool allows_collection(const table_metadata *table) {
    const char *typed = table_metadata_property(table, "gc.enabled");
    bool enabled = false;
    return typed == NULL || (text_to_bool(typed, &enabled) && enabled);
}

/* A value that can't be read sets no limit. */
static int64_t default_ref_age_max_ms(const table_metadata *table) {
    const char *typed = table_metadata_property(table, "history.expire.max-ref-age-ms");
    int64_t age_ms = 0;
    return typed != NULL && text_to_int64(typed, &age_ms) && age_ms > 0 ? age_ms : INT64_MAX;
}

/* A ref is as old as its snapshot. */
static status remove_old_refs(planner *work) {
    int64_t fallback_ms = default_ref_age_max_ms(work->table);
    text_list old = {0};
    for (tree_cursor at = tree_start(work->table->refs); tree_next(&at);) {
        const ApiSnapshotRef *ref = at.value;
        int64_t age_max_ms = ref->max_ref_age_ms > 0 ? ref->max_ref_age_ms : fallback_ms;
        if (age_max_ms != INT64_MAX && !text_equal(ref->name, MAIN_BRANCH) &&
            table_snapshot(work->table, ref->snapshot_id)->numbers.timestamp_ms <
                work->now_ms - age_max_ms) {
            ARENA_PUSH(work->memory, old.items, old.count, arena_text(work->memory, ref->name));
        }
    }
    for (size_t i = 0; i < old.count; i++) {
        TRY(plan_remove_snapshot_ref(work, &(ApiTableUpdate){.remove_snapshot_ref = old.items[i]}));
    }
    return OK;
}

status plan_expire_snapshots(planner *work, const ApiTableUpdate *update) {
    const ApiExpireSnapshots *rule = update->expire_snapshots;
    REQUIRE(rule->max_age_ms > 0 && rule->min_snapshots >= 0, INVALID_ARGUMENT,
            "`max_age_ms` must be positive, and `min_snapshots` not negative");
    if (!allows_collection(work->table)) {
        return OK;
    }
    TRY(planner_visit(work, work->table->refs.count + work->table->snapshots.count));
    TRY(remove_old_refs(work));
    SCOPED(arena_release) arena scratch = {0};
    survey all = {ARENA_ARRAY(&scratch, verdict, work->table->snapshots.count), 0};
    for (tree_cursor at = tree_start(work->table->snapshots); tree_next(&at);) {
        all.items[all.count++].of = at.value;
    }
    for (tree_cursor at = tree_start(work->table->refs); tree_next(&at);) {
        const ApiSnapshotRef *ref = at.value;
        if (ref->type == API_REF_TYPE__REF_TYPE_BRANCH) {
            TRY(follow_branch(work, ref, rule, all));
        } else {
            verdict_on(work, all, ref->snapshot_id)->is_kept = true;
        }
    }
    ApiTableUpdate removal = {.remove_snapshots = PROTO_NEW(work->memory, ApiRemoveSnapshots)};
    for (const verdict *each = all.items; each < all.items + all.count; each++) {
        if (!each->is_kept && (each->is_reached ||
                               each->of->numbers.timestamp_ms < work->now_ms - rule->max_age_ms)) {
            PROTO_PUSH(work->memory, removal.remove_snapshots, snapshot_ids, each->of->numbers.id);
        }
    }
    return plan_remove_snapshots(work, &removal);
}
