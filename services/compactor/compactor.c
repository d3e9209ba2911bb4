#include "services/compactor/compactor.h"

#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/ticker.h"
#include "lib/base/trace.h"
#include "lib/forwarding/forwarding.h"
#include "lib/journal/collection.h"
#include "lib/journal/measures.h"
#include "lib/metrics/metrics.h"
#include "lib/rpc/typed.h"
#include "protos/growler/v1/maintenance.pb-c.h"
#include "services/compactor/backlog.h"
#include "services/compactor/debris.h"
#include "services/compactor/retention.h"

enum {
    ROUND_PAUSE_MS = 1000,
    DRAIN_PAUSE_MS = 1500, /* Longer, so that a table seen twice alike has truly been quiet. */
    ROUND_MS_MAX = 600000,
    REPEAT_WARNING_MS = 60000,
    SWEEP_PAUSE_MS = 60000,
    DEBRIS_PAUSE_MS = 3600000,
    SETBACK_PAUSE_MS_MAX = 3600000,
};

typedef struct {
    const char *name; /* Both are "" for the registry. */
    const char *uuid;
    journal *log;
} followed;

/* A version that is to be compacted. */
typedef struct {
    followed target;
    journal_snapshot seen;
    compaction_depth depth;
} due_root;

/* A shared block. The segments of a failed attempt stay until the next fold, so attempts before
 * that are ever further apart. */
typedef struct {
    uint64_t first_open_generation;
    int64_t pause_ms;
    int64_t until_ms;
} setback;

static const metric unwritten = {"growler_derived_backlog_tables",
                                 "Tables whose derived files the compactor has yet to write.",
                                 .kind = METRIC_GAUGE};
static const metric faults = {"growler_compactor_faults_total",
                              "Failures of the compactor's background work. Few are logged.",
                              .kind = METRIC_COUNTER};

struct compactor {
    rpc_channel *catalog;
    journals *journals;
    bool store_appends;
    backlog *files;
    debris *leftovers;
    ticker *rounds;
    ticker *sweeps; /* Both apart, so that a long purge or backlog holds up no compaction. */
    ticker *drains;
    _Atomic int64_t quiet_until_ms;
    int64_t last_drain_ms;

    pthread_mutex_t lock;
    tree newly_read; /* The journals that a round has read since the last drain, by catalog. */

    /* The sweeps' own. */
    int64_t sweep_at_ms;
    int64_t debris_at_ms;
    uint64_t next_catalog_id; /* Where the last one ran out of time. */
    uint64_t next_entry_id;

    /* The rounds' own. */
    arena round_memory; /* Lasts until the next round has folded what is due. */
    due_root *due;
    size_t due_count;
    tree roll_setbacks; /* Both by catalog. */
    tree fold_setbacks;
};

static followed follow_registry(compactor *self) {
    return (followed){"", "", journals_registry(self->journals)};
}

static followed described(const registered_catalog *catalog, journal *log, arena *memory) {
    return (followed){arena_printf(memory, "%s.%s", catalog->metalake->name, catalog->entry->name),
                      arena_text(memory, uuid_format(catalog->uuid).text), log};
}

static followed follow_catalog(compactor *self, const registered_catalog *catalog, arena *memory) {
    return described(catalog, journals_catalog(self->journals, catalog->uuid, memory), memory);
}

static status read_root(followed target, const call *caller, arena *memory, const root **out) {
    TRY(journal_read(target.log, caller, 0, memory, &(const state *){NULL}));
    *out = journal_peek(target.log, memory);
    return OK;
}

static status prepare_and_offer(compactor *self, due_root due, const call *caller) {
    SCOPED(arena_release) arena scratch = {0};
    slice folded;
    TRY(journal_prepare(due.target.log, caller, due.seen, due.depth, &scratch, &folded));
    ApiOfferCheckpointRequest offer = API_OFFER_CHECKPOINT_REQUEST__INIT;
    offer.catalog_uuid = due.target.uuid;
    offer.last_frame_checksum = due.seen.version->checksum;
    offer.checkpoint = proto_bytes(folded);
    ApiOfferCheckpointResponse *reply = NULL;
    return RPC_CALL(self->catalog, caller, &api_maintenance_service__descriptor, OfferCheckpoint,
                    &offer, &scratch, &reply);
}

/* A checkpoint that has gone stale is no failure: someone else has compacted. */
static status compact(compactor *self, due_root due, const call *caller) {
    int64_t began_us = clock_steady_us();
    SCOPED(status_release) status result = prepare_and_offer(self, due, caller);
    measure_compaction(due.depth, result.reason, began_us);
    return result.reason == REASON_STALE_CHECKPOINT ? OK : TAKE(result);
}

static status compact_unless_overtaken(compactor *self, due_root due, const call *caller) {
    SCOPED(arena_release) arena scratch = {0};
    const root *seen = due.seen.version;
    const root *latest = NULL;
    TRY(read_root(due.target, caller, &scratch, &latest));
    bool is_overtaken = due.depth == COMPACT_BY_FOLD
                            ? latest->contents.base != seen->contents.base
                            : latest->header_checksum != seen->header_checksum;
    return is_overtaken ? OK : compact(self, due, caller);
}

static status collect(followed target, const call *caller) {
    SCOPED(arena_release) arena scratch = {0};
    const root *seen = NULL;
    TRY(read_root(target, caller, &scratch, &seen));
    return status_wrap(collection_run(seen, journal_segments(target.log, caller, &scratch)),
                       "cannot collect old segments");
}

static status sweep(compactor *self, const state *registry, followed target, const call *caller,
                    uint64_t *next_id) {
    SCOPED(arena_release) arena scratch = {0};
    const root *seen = NULL;
    TRY(read_root(target, caller, &scratch, &seen));
    return retention_sweep(self->catalog, caller, registry, target.name, &seen->contents.state,
                           next_id);
}

static tree *setbacks_at(compactor *self, compaction_depth depth) {
    return depth == COMPACT_BY_FOLD ? &self->fold_setbacks : &self->roll_setbacks;
}

static const setback *setback_of(tree setbacks, followed target, const root *seen) {
    const setback *last = tree_get(setbacks, slice_of_text(target.uuid));
    return last != NULL && last->first_open_generation == root_first_open_generation(seen) ? last
                                                                                           : NULL;
}

static void note_setback(tree *setbacks, due_root due) {
    const setback *last = setback_of(*setbacks, due.target, due.seen.version);
    int64_t pause_ms =
        last == NULL ? ROUND_PAUSE_MS : MIN(2 * last->pause_ms, SETBACK_PAUSE_MS_MAX);
    SCOPED(shared_release) setback *next = shared_new(sizeof *next, NULL);
    *next = (setback){root_first_open_generation(due.seen.version), pause_ms,
                      clock_steady_ms() + pause_ms};
    tree_put(setbacks, slice_of_text(due.target.uuid), next);
}

static bool is_held_back(tree setbacks, followed target, const root *seen) {
    const setback *last = setback_of(setbacks, target, seen);
    return last != NULL && clock_steady_ms() < last->until_ms;
}

static status tend(compactor *self, followed target, const call *caller) {
    SCOPED(arena_release) arena scratch = {0};
    const root *seen = NULL;
    TRY(read_root(target, caller, &scratch, &seen));
    {
        LOCK_SCOPE(&self->lock);
        tree_put(&self->newly_read, slice_of_text(target.uuid), target.log);
    }
    int64_t now_ms = clock_wall_ms();
    bool folds = !is_held_back(self->fold_setbacks, target, seen) &&
                 compaction_needs_fold(seen, self->store_appends, FOLD_ON_TIME, now_ms);
    if (folds || (!is_held_back(self->roll_setbacks, target, seen) &&
                  compaction_is_due(seen, self->store_appends, FULLNESS_TO_COMPACT, now_ms))) {
        due_root due = {target, journal_take_snapshot(target.log, &self->round_memory),
                        folds ? COMPACT_BY_FOLD : COMPACT_AS_DUE};
        ARENA_PUSH(&self->round_memory, self->due, self->due_count, due);
    }
    return OK;
}

/* A fault is usually met again in every round, so warnings are spaced out. */
static void warn(compactor *self, const char *name, status result) {
    bool is_fault = failed(result) && result.reason != REASON_CANCELLED;
    metric_add(&faults, NO_LABELS, is_fault);
    if (is_fault && clock_steady_ms() >= self->quiet_until_ms) {
        log_warning("%s: %s", text_is_empty(name) ? "the registry" : name, result.message);
        self->quiet_until_ms = clock_steady_ms() + REPEAT_WARNING_MS;
    }
    status_release(result);
}

/* A round late, by when every replica that serves a Watch has read the frames that are to go. */
static void fold_due_roots(compactor *self, const call *caller) {
    for (size_t i = 0; i < self->due_count; i++) {
        due_root due = self->due[i];
        TRACE_SCOPE(trace_start(&self->round_memory));
        status result = compact_unless_overtaken(self, due, caller);
        if (failed(result)) {
            note_setback(setbacks_at(self, due.depth), due);
        } else {
            tree_remove(setbacks_at(self, due.depth), slice_of_text(due.target.uuid));
        }
        warn(self, due.target.name, status_wrap(result, "cannot install a checkpoint"));
    }
    arena_release(&self->round_memory);
    self->due = NULL;
    self->due_count = 0;
}

static void run_round(void *context, const call *caller) {
    compactor *self = context;
    fold_due_roots(self, caller);
    SCOPED(arena_release) arena scratch = {0};
    status read = tend(self, follow_registry(self), caller);
    bool is_registry_fresh = !failed(read);
    warn(self, "", read);
    const root *seen = journal_peek(journals_registry(self->journals), &scratch);
    if (seen == NULL) {
        return;
    }
    const state *registry = &seen->contents.state;
    journals_prune(self->journals, registry);
    registered_catalog each;
    for (tree_cursor at = tree_start(registry->entries.by_id);
         registry_next_catalog(registry, &at, &each);) {
        followed target = follow_catalog(self, &each, &self->round_memory);
        warn(self, target.name, tend(self, target, caller));
    }
    if (is_registry_fresh) {
        measure_roots(self->journals);
    }
}

static tree take_newly_read(compactor *self) {
    LOCK_SCOPE(&self->lock);
    return TAKE(self->newly_read);
}

/* It goes by the versions that the rounds have read. One seen twice would make its tables seem
 * quiet, and a journal that was opened here would keep this thread's low priority. */
static void run_drain(void *context, const call *caller) {
    compactor *self = context;
    thread_run_last();
    SCOPED(tree_release) tree due = take_newly_read(self);
    SCOPED(arena_release) arena lasting = {0};
    const root *seen = journal_peek(journals_registry(self->journals), &lasting);
    if (seen == NULL) {
        return;
    }
    const state *registry = &seen->contents.state;
    size_t waiting = 0;
    registered_catalog each;
    for (tree_cursor at = tree_start(registry->entries.by_id);
         registry_next_catalog(registry, &at, &each);) {
        SCOPED(arena_release) arena scratch = {0};
        uuid_text id = uuid_format(each.uuid);
        followed target =
            described(&each, (journal *)tree_get(due, slice_of_text(id.text)), &scratch);
        if (target.log != NULL) {
            const root *latest = journal_peek(target.log, &scratch);
            warn(self, target.name,
                 backlog_drain(self->files, target.uuid, &latest->contents.state,
                               journal_segments(target.log, caller, &scratch), caller));
        }
        waiting += backlog_size(self->files, id.text);
    }
    metric_set(&unwritten, NO_LABELS, (int64_t)waiting);
}

static void run_sweep(void *context, const call *caller) {
    compactor *self = context;
    SCOPED(arena_release) arena scratch = {0};
    const root *seen = journal_peek(journals_registry(self->journals), &scratch);
    if (seen == NULL || clock_steady_ms() < self->sweep_at_ms) {
        return;
    }
    const state *registry = &seen->contents.state;
    registered_catalog each;
    for (tree_cursor at = tree_start(registry->entries.by_id);
         registry_next_catalog(registry, &at, &each);) {
        followed target = follow_catalog(self, &each, &scratch);
        warn(self, target.name, collect(target, caller));
    }
    if (clock_steady_ms() >= self->debris_at_ms) {
        warn(self, "the store", debris_clear(self->leftovers, caller));
        self->debris_at_ms = clock_steady_ms() + DEBRIS_PAUSE_MS;
    }
    for (tree_cursor at = tree_seek(registry->entries.by_id, TREE_KEY(self->next_catalog_id));
         !call_is_over(caller) && registry_next_catalog(registry, &at, &each);) {
        followed target = follow_catalog(self, &each, &scratch);
        TRACE_SCOPE(trace_start(&scratch));
        self->next_entry_id = each.entry->id == self->next_catalog_id ? self->next_entry_id : 0;
        self->next_catalog_id = each.entry->id;
        warn(self, target.name, sweep(self, registry, target, caller, &self->next_entry_id));
    }
    if (!call_is_over(caller)) {
        self->next_catalog_id = 0;
    }
    self->sweep_at_ms = clock_steady_ms() + SWEEP_PAUSE_MS;
}

status compactor_new(cloud_client *cloud, rpc_channel *catalog, const char *store_url,
                     compactor **out) {
    journals *all = NULL;
    TRY(journals_new(cloud, store_url, (journal_options){.keeps_no_events = true}, &all));
    *out = memory_new(sizeof **out);
    **out = (compactor){.catalog = catalog,
                        .journals = all,
                        .store_appends = journals_store_traits(all).appends,
                        .files = backlog_new(cloud),
                        .leftovers = debris_new(cloud, store_url)};
    (*out)->rounds = ticker_new("compactor", ROUND_PAUSE_MS, ROUND_MS_MAX, run_round, *out);
    (*out)->sweeps = ticker_new("sweeper", ROUND_PAUSE_MS, ROUND_MS_MAX, run_sweep, *out);
    (*out)->drains = ticker_new("backlog", DRAIN_PAUSE_MS, ROUND_MS_MAX, run_drain, *out);
    return OK;
}

static status finish_files(compactor *self, const registered_catalog *catalog, const call *caller) {
    SCOPED(arena_release) arena scratch = {0};
    followed target = follow_catalog(self, catalog, &scratch);
    const root *seen = NULL;
    TRY(status_wrap(read_root(target, caller, &scratch, &seen), "%s", target.name));
    return status_wrap(backlog_finish(self->files, target.uuid, &seen->contents.state,
                                      journal_segments(target.log, caller, &scratch), caller),
                       "%s", target.name);
}

static void run_last_drain(compactor *self, const call *caller) {
    static const char *const doing = "derived files are left for the next load";
    SCOPED(arena_release) arena scratch = {0};
    const state *registry = NULL;
    status read = journal_read(journals_registry(self->journals), caller, 0, &scratch, &registry);
    if (failed(read)) {
        log_failure(doing, read);
        return;
    }
    registered_catalog each;
    for (tree_cursor at = tree_start(registry->entries.by_id);
         registry_next_catalog(registry, &at, &each);) {
        log_failure(doing, finish_files(self, &each, caller));
    }
}

void compactor_drain_when_freed(compactor *self, int64_t drain_ms) {
    self->last_drain_ms = drain_ms;
}

void compactor_free(compactor *self) {
    ticker_free(self->drains);
    ticker_free(self->sweeps);
    ticker_free(self->rounds);
    if (self->last_drain_ms > 0) {
        run_last_drain(self, &CALL_WITHIN_MS(self->last_drain_ms));
    }
    arena_release(&self->round_memory);
    tree_release(&self->newly_read);
    tree_release(&self->roll_setbacks);
    tree_release(&self->fold_setbacks);
    backlog_free(self->files);
    debris_free(self->leftovers);
    journals_free(self->journals);
    free(self);
}

static ApiRootStatus *describe(followed target, const call *caller, arena *memory) {
    ApiRootStatus *shown = PROTO_NEW(memory, ApiRootStatus);
    shown->catalog = target.name;
    const root *seen = NULL;
    SCOPED(status_release) status result = read_root(target, caller, memory, &seen);
    if (failed(result)) {
        shown->error = arena_text(memory, result.message);
        return shown;
    }
    shown->generation = seen->header.generation;
    shown->position = seen->contents.state.position;
    shown->checkpoint_bytes = seen->checkpoint_end;
    shown->log_bytes = seen->size - seen->checkpoint_end;
    shown->log_frames = seen->frame_count;
    for (tree_cursor at = tree_start(seen->contents.segments); tree_next(&at);) {
        const StoredSegmentReference *each = ((const segment *)at.value)->reference;
        shown->segment_count++;
        *(each->content_case == SEGMENT_OF(LOG)    ? &shown->log_segment_bytes
          : each->content_case == SEGMENT_OF(KEYS) ? &shown->key_segment_bytes
                                                   : &shown->state_segment_bytes) += each->size;
    }
    return shown;
}

status compactor_list_roots(compactor *self, const call *caller, arena *memory,
                            ApiListRootsResponse *out) {
    const state *registry = NULL;
    TRY(journal_read(journals_registry(self->journals), caller, 0, memory, &registry));
    PROTO_PUSH(memory, out, roots, describe(follow_registry(self), caller, memory));
    registered_catalog each;
    for (tree_cursor at = tree_start(registry->entries.by_id);
         registry_next_catalog(registry, &at, &each);) {
        PROTO_PUSH(memory, out, roots,
                   describe(follow_catalog(self, &each, memory), caller, memory));
    }
    return OK;
}

status compactor_compact(compactor *self, const call *caller, const char *catalog, arena *memory,
                         ApiRootStatus **out) {
    const state *registry = NULL;
    registered_catalog found;
    TRY(journal_read(journals_registry(self->journals), caller, 0, memory, &registry));
    TRY(registry_find_catalog(registry, catalog, &found));
    followed target = follow_catalog(self, &found, memory);
    const root *seen = NULL;
    /* One table's fault is reported, and does not keep the log from being folded. */
    SCOPED(status_release) status swept = sweep(self, registry, target, caller, &(uint64_t){0});
    TRY(read_root(target, caller, memory, &seen));
    due_root due = {target, journal_take_snapshot(target.log, memory), COMPACT_BY_FOLD};
    /* Only a root with nothing but a checkpoint of its own may have nothing to gain. */
    if (seen->frame_count > 0 || seen->contents.base != NULL ||
        compaction_is_due(seen, self->store_appends, FULLNESS_TO_COMPACT, clock_wall_ms())) {
        TRY(compact(self, due, caller));
    }
    TRY(collect(target, caller));
    *out = describe(target, caller, memory);
    return TAKE(swept);
}

status compactor_check_caller(compactor *self, const call *caller, arena *memory, peer from) {
    if (!exposure_of_process()->authenticates) {
        return OK;
    }
    ApiCheckAdministratorRequest question = API_CHECK_ADMINISTRATOR_REQUEST__INIT;
    ApiCheckAdministratorResponse *reply = NULL;
    question.caller = forward_caller(memory, from);
    return RPC_CALL(self->catalog, caller, &api_maintenance_service__descriptor, CheckAdministrator,
                    &question, memory, &reply);
}
