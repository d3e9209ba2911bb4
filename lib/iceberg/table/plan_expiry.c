/* The snapshot retention of Iceberg's spec. The update's limits stand in for the table's defaults,
 * as the arguments of an engine's `expire_snapshots` do. */
#include "lib/iceberg/table/planner.h"
#include "lib/proto/proto.h"

typedef struct {
    tree reached; /* Both by id. */
    tree kept;
    tree kept_by_age; /* By a branch's age limit, and then id. */
} survey;

static void survey_release_at(survey *found) {
    tree_release(&found->reached);
    tree_release(&found->kept);
    tree_release(&found->kept_by_age);
}

/* Branches share their ancestors. False if an earlier one has been this way, to the same effect. */
static bool is_first_visit(tree *visited, slice key, const snapshot *at) {
    bool is_first = tree_get(*visited, key) == NULL;
    if (is_first) {
        tree_put(visited, key, at);
    }
    return is_first;
}

static status follow_branch(planner *work, const ApiSnapshotRef *ref,
                            const ApiExpireSnapshots *rule, survey *out) {
    int64_t age_max_ms = ref->max_snapshot_age_ms > 0 ? ref->max_snapshot_age_ms : rule->max_age_ms;
    int32_t least =
        ref->min_snapshots_to_keep > 0 ? ref->min_snapshots_to_keep : MAX(rule->min_snapshots, 1);
    const snapshot *at = table_snapshot(work->table, ref->snapshot_id);
    bool keeps = true;
    /* Counted, as a registered table's parents may form a circle. */
    for (size_t depth = 0; at != NULL && depth < work->table->snapshots.count; depth++) {
        keeps = keeps &&
                (depth < (size_t)least || at->numbers.timestamp_ms >= work->now_ms - age_max_ms);
        TRY(planner_visit(work, 1));
        int64_t aged[] = {age_max_ms, at->numbers.id};
        if (keeps) {
            tree_put(&out->kept, ID_KEY(at->numbers.id), at);
        }
        if (keeps ? depth >= (size_t)least && !is_first_visit(&out->kept_by_age, SLICE_OF(aged), at)
                  : !is_first_visit(&out->reached, ID_KEY(at->numbers.id), at)) {
            break;
        }
        at = at->numbers.has_parent ? table_snapshot(work->table, at->numbers.parent_id) : NULL;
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
    SCOPED(survey_release) survey found = {0};
    for (tree_cursor at = tree_start(work->table->refs); tree_next(&at);) {
        const ApiSnapshotRef *ref = at.value;
        if (ref->type == API_REF_TYPE__REF_TYPE_BRANCH) {
            TRY(follow_branch(work, ref, rule, &found));
        } else {
            tree_put(&found.kept, ID_KEY(ref->snapshot_id),
                     table_snapshot(work->table, ref->snapshot_id));
        }
    }
    ApiTableUpdate removal = {.remove_snapshots = PROTO_NEW(work->memory, ApiRemoveSnapshots)};
    for (tree_cursor at = tree_start(work->table->snapshots); tree_next(&at);) {
        snapshot_numbers each = ((const snapshot *)at.value)->numbers;
        bool is_old = tree_get(found.reached, ID_KEY(each.id)) != NULL ||
                      each.timestamp_ms < work->now_ms - rule->max_age_ms;
        if (is_old && tree_get(found.kept, ID_KEY(each.id)) == NULL) {
            PROTO_PUSH(work->memory, removal.remove_snapshots, snapshot_ids, each.id);
        }
    }
    return plan_remove_snapshots(work, &removal);
}
