#include "lib/journal/journal.h"

#include <sodium.h>
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/turns.h"
#include "lib/journal/measures.h"
#include "lib/journal/protocol.h"
#include "lib/journal/rebase.h"
#include "lib/journal/segment_folder.h"
#include "lib/journal/waiter.h"

/* A storage request that takes longer is given up, and a write is then in doubt. */
enum { STORAGE_REQUEST_MS_MAX = 20000 };
enum { SEGMENTS_MS_MAX = 600000, REBASES_MAX = 8, NEWS_LASTS_MS = 10000 };
enum { COMPACTION_RETRY_MS = 5000, FOLD_RETRY_MS_MAX = 3600000 };

/* A thread that compacts when the compactor is away or late, while commits go on. */
typedef struct {
    journal *log;
    compaction_depth depth;
    pthread_t thread;
    enum { HELPER_NONE, HELPER_WORKING, HELPER_DONE } phase;
    call call;
    int64_t pause_ms; /* After the last attempt, if that failed. */
    int64_t not_before_ms;
} helper;

struct journal {
    cloud_client *cloud;
    char *url;
    bool store_appends;
    pthread_t thread;
    arena memory;
    const segment_store *own_segments; /* For that thread. */
    turns loaders;                     /* By segment, and by table. */

    pthread_mutex_t lock; /* Guards all below. It is not held during I/O. */
    pthread_cond_t has_work;
    pthread_cond_t has_news;
    protocol *replica;
    wake_list answered; /* Whoever adds to it leaves by `unlock_and_wake`. */
    call storage_call;
    bool stopping;

    helper roller;
    helper folder;     /* Apart, so that the root stays small during a long fold. */
    int folds_landing; /* No roll starts meanwhile, or they might never catch up. */

    pthread_mutex_t news_lock; /* Guards these alone, so that judging holds up no reader. */
    const root *seen;          /* A shared block, or NULL. */
    last_write news;
    int64_t news_ms;
};

static moment now(void) {
    return (moment){clock_wall_ms(), clock_steady_ms()};
}

const segment_store *journal_segments(journal *log, const call *caller, arena *memory) {
    return segment_folder(memory, (store_access){.cloud = log->cloud, .call = caller}, log->url);
}

static status compact_unaided(const helper *self) {
    SCOPED(arena_release) arena scratch = {0};
    journal_snapshot seen = journal_take_snapshot(self->log, &scratch);
    slice folded;
    TRY(journal_prepare(self->log, &self->call, seen, self->depth, &scratch, &folded));
    return journal_offer(self->log, &self->call, seen.version->checksum, folded);
}

static void start_helper(helper *self);

static void *help(void *argument) {
    helper *self = argument;
    journal *log = self->log;
    int64_t began_us = clock_steady_us();
    SCOPED(status_release) status result = compact_unaided(self);
    measure_compaction(self->depth, result.reason, began_us);
    SCOPED(arena_release) arena scratch = {0};
    bool needs_fold = self == &log->roller &&
                      compaction_needs_fold(journal_peek(log, &scratch), log->store_appends,
                                            FOLD_WHEN_LATE, clock_wall_ms());
    arena_release(&scratch);
    LOCK_SCOPE(&log->lock);
    if (failed(result) && result.reason != REASON_STALE_CHECKPOINT && !log->stopping) {
        log_warning("cannot compact %s: %s", log->url, result.message);
        /* What a failed fold wrote stays until one succeeds, so its attempts grow rare. */
        self->pause_ms = MAX(COMPACTION_RETRY_MS,
                             self == &log->folder ? MIN(2 * self->pause_ms, FOLD_RETRY_MS_MAX) : 0);
    } else {
        self->pause_ms = 0;
    }
    self->not_before_ms = clock_steady_ms() + self->pause_ms;
    if (needs_fold) {
        start_helper(&log->folder);
    }
    self->phase = HELPER_DONE;
    return NULL;
}

static void start_helper(helper *self) {
    if (self->phase == HELPER_WORKING || self->log->stopping ||
        clock_steady_ms() < self->not_before_ms) {
        return;
    }
    if (self->phase == HELPER_DONE) {
        pthread_join(self->thread, NULL);
    }
    self->phase = HELPER_WORKING;
    self->call.deadline_ms = call_deadline_in(SEGMENTS_MS_MAX);
    self->thread = thread_start("compaction", help, self);
}

static void start_helper_if_needed(journal *log) {
    if (log->folds_landing == 0 && protocol_needs_offer(log->replica)) {
        start_helper(&log->roller);
    }
}

static void stop_helper(helper *self) {
    atomic_store(&self->call.cancelled, true);
    pthread_mutex_lock(&self->log->lock);
    bool has_thread = self->phase != HELPER_NONE;
    pthread_mutex_unlock(&self->log->lock);
    if (has_thread) {
        pthread_join(self->thread, NULL);
    }
}

last_write journal_last_write(journal *log) {
    LOCK_SCOPE(&log->news_lock);
    return clock_steady_ms() - log->news_ms < NEWS_LASTS_MS ? log->news : (last_write){0};
}

void journal_hear_of(journal *log, last_write news) {
    int64_t now_ms = clock_steady_ms();
    LOCK_SCOPE(&log->news_lock);
    /* A restore can lower the position. */
    if (news.position > log->news.position ||
        (news.position != 0 && news.position < log->news.position &&
         now_ms - log->news_ms >= NEWS_LASTS_MS)) {
        log->news = news;
        log->news_ms = now_ms;
    }
}

static bool has_news_since(journal *log, uint64_t position, int64_t since_ms) {
    LOCK_SCOPE(&log->news_lock);
    return log->news.position > position && log->news_ms >= since_ms;
}

bool journal_is_starved(journal *log) {
    LOCK_SCOPE(&log->lock);
    return protocol_is_starved(log->replica);
}

void journal_give_way(journal *log) {
    LOCK_SCOPE(&log->lock);
    protocol_give_way(log->replica);
}

static void unlock_and_wake(journal *log) {
    wake_list answered = TAKE(log->answered);
    pthread_mutex_unlock(&log->lock);
    wake_all(answered);
}

static void destroy_root(void *block) {
    root_release(block);
}

/* The lock is held. It comes before any wake, so that an asker's next look is no older. */
static void publish_root(journal *log) {
    if (protocol_root(log->replica) == NULL) {
        return;
    }
    root *copy = shared_new(sizeof *copy, destroy_root);
    *copy = root_copy(protocol_root(log->replica));
    SCOPED(shared_release) const root *replaced = NULL;
    LOCK_SCOPE(&log->news_lock);
    replaced = log->seen;
    log->seen = copy;
}

/* The lock is held. Consumes the result. */
static void note_write(journal *log, write_result result) {
    uint64_t position = protocol_root(log->replica)->contents.state.position;
    uint64_t generation = protocol_root(log->replica)->header.generation;
    protocol_write_done(log->replica, now(), result);
    const root *after = protocol_root(log->replica);
    measure_root_write(result.outcome, after->contents.state.position - position,
                       after->header.generation != generation);
}

static void do_storage_work(journal *log, const protocol_work *work) {
    log->storage_call.deadline_ms = call_deadline_in(STORAGE_REQUEST_MS_MAX);
    store_access access = {.cloud = log->cloud, .call = &log->storage_call};
    unlock_and_wake(log);
    if (work->kind == WORK_WRITE) {
        write_result result = store_write(&access, log->url, work->write);
        pthread_mutex_lock(&log->lock);
        note_write(log, result);
        start_helper_if_needed(log);
    } else {
        SCOPED(arena_release) arena scratch = {0};
        protocol_reading reading = {0};
        reading.outcome = store_read(&access, log->url, work->read, &scratch, &reading.result);
        log->storage_call.deadline_ms = call_deadline_in(SEGMENTS_MS_MAX);
        protocol_interpret(log->replica, log->own_segments, &reading);
        pthread_mutex_lock(&log->lock);
        protocol_read_done(log->replica, now(), reading);
    }
    publish_root(log);
    journal_hear_of(log, protocol_last_write(log->replica));
    pthread_cond_broadcast(&log->has_news);
}

static void *drive(void *argument) {
    journal *log = argument;
    LOCK_SCOPE(&log->lock);
    while (!log->stopping) {
        protocol_work work = protocol_next(log->replica, now());
        if (work.kind == WORK_READ || work.kind == WORK_WRITE) {
            do_storage_work(log, &work);
        } else if (log->answered.count > 0) {
            unlock_and_wake(log);
            pthread_mutex_lock(&log->lock);
        } else if (work.kind == WORK_WAIT) {
            condition_wait_until(&log->has_work, &log->lock, work.until_ms);
        } else {
            pthread_cond_wait(&log->has_work, &log->lock);
        }
    }
    wake_all(TAKE(log->answered));
    return NULL;
}

static void journal_destroy(void *block) {
    journal *log = block;
    {
        LOCK_SCOPE(&log->lock);
        log->stopping = true;
        atomic_store(&log->storage_call.cancelled, true);
        pthread_cond_signal(&log->has_work);
    }
    pthread_join(log->thread, NULL);
    stop_helper(&log->roller);
    stop_helper(&log->folder);
    protocol_free(log->replica);
    shared_release(log->seen);
    arena_release(&log->memory);
    free(log->url);
}

journal *journal_new(cloud_client *cloud, const char *url, store_traits traits, object_kind kind,
                     uuid owner, journal_options chosen) {
    journal *log = shared_new(sizeof *log, journal_destroy);
    log->cloud = cloud;
    log->roller = (helper){.log = log, .depth = COMPACT_AS_DUE};
    log->folder = (helper){.log = log, .depth = COMPACT_BY_FOLD};
    log->store_appends = traits.appends;
    log->url = memory_copy_text(url);
    log->own_segments = journal_segments(log, &log->storage_call, &log->memory);
    protocol_options options = {.name = log->url,
                                .kind = kind,
                                .owner = owner,
                                .store_appends = traits.appends,
                                .store_tears_tail = traits.tears_tail,
                                .store_append_count_max = traits.append_count_max,
                                .store_write_interval_ms = traits.write_interval_ms,
                                .writer_id = chosen.writer_id,
                                .keeps_no_events = chosen.keeps_no_events};
    if (options.writer_id == 0) {
        randombytes_buf(&options.writer_id, sizeof options.writer_id);
    }
    log->replica = protocol_new(&options);
    log->thread = thread_start("journal", drive, log);
    return log;
}

/* False if it was refused at once. */
static bool submit(journal *log, journal_request *request) {
    pthread_mutex_lock(&log->lock);
    protocol_submit(log->replica, request);
    bool is_accepted = !request->done;
    protocol_judge_ahead(log->replica, now());
    unlock_and_wake(log);
    pthread_cond_signal(&log->has_work);
    return is_accepted;
}

static void give_up(journal *log, const call *caller, waiter *self) {
    pthread_mutex_lock(&log->lock);
    if (!self->request.done) {
        protocol_withdraw(log->replica, &self->request,
                          status_wrap(call_check(caller), "waiting for %s", log->url));
    }
    unlock_and_wake(log);
    waiter_wait_until_woken(self);
}

static status ask(journal *log, const call *caller, journal_request *request,
                  const commit_order *order, arena *memory, commit_receipt *out) {
    *out = (commit_receipt){0};
    TRY(call_check(caller));
    bool has_other_work = order != NULL && order->meanwhile != NULL;
    waiter self = {*request, &log->answered, .is_busy = has_other_work};
    self.request.on_done = waiter_note_answer;
    if (submit(log, &self.request) && has_other_work) {
        order->meanwhile(order->context);
    }
    atomic_store(&self.is_busy, false);
    if (!waiter_wait(&self, caller)) {
        give_up(log, caller, &self);
    }
    *out = (commit_receipt){
        state_hold(memory, &self.request.state), self.request.position, self.request.replayed,
        request->key.present && (self.request.replayed || self.request.written)};
    state_release(&self.request.state);
    request->lacks_keys = self.request.lacks_keys;
    return self.request.result;
}

static const state *recent_state(journal *log, int64_t staleness_ms, arena *memory) {
    LOCK_SCOPE(&log->lock);
    int64_t confirmed_ms = 0;
    bool recent = protocol_confirmed_at(log->replica, &confirmed_ms) &&
                  clock_steady_ms() - confirmed_ms < staleness_ms;
    const state *known = recent ? &protocol_root(log->replica)->contents.state : NULL;
    /* A commit that was forwarded from here is seen here at once, as any other is. */
    return recent && !has_news_since(log, known->position, confirmed_ms) ? state_hold(memory, known)
                                                                         : NULL;
}

status journal_read(journal *log, const call *caller, int64_t staleness_ms, arena *memory,
                    const state **out) {
    *out = staleness_ms > 0 ? recent_state(log, staleness_ms, memory) : NULL;
    if (*out == NULL) {
        commit_receipt receipt;
        TRY(ask(log, caller, &(journal_request){0}, NULL, memory, &receipt));
        *out = receipt.state;
    }
    return OK;
}

const root *journal_peek(journal *log, arena *memory) {
    LOCK_SCOPE(&log->news_lock);
    return arena_hold(memory, shared_retain(log->seen));
}

uint64_t journal_position(journal *log) {
    LOCK_SCOPE(&log->news_lock);
    return log->seen == NULL ? 0 : log->seen->contents.state.position;
}

journal_snapshot journal_take_snapshot(journal *log, arena *memory) {
    LOCK_SCOPE(&log->lock);
    return (journal_snapshot){journal_peek(log, memory),
                              arena_copy(memory, protocol_bytes(log->replica))};
}

/* Consumes `result`, which is that of reading the segments. */
static status explain_missing(journal *log, const call *caller, segment_list wanted,
                              status result) {
    if (result.reason != REASON_FILE_NOT_FOUND) {
        return result;
    }
    SCOPED(status_release) status cause = result;
    SCOPED(arena_release) arena scratch = {0};
    TRY(journal_read(log, caller, 0, &scratch, &(const state *){NULL}));
    return root_explain_missing(journal_peek(log, &scratch), wanted, TAKE(cause));
}

/* Those who want one segment, or one table, wait for the first of them. */
static status load_once(journal *log, const call *caller, const relation_head *head,
                        const relation **out) {
    SCOPED(arena_release) arena table_turn = {0};
    const segment_store *store = journal_segments(log, caller, &table_turn);
    TRY(turns_take(&log->loaders, caller, TREE_KEY(head->entry_id), &table_turn));
    const segment *home = head->home;
    if (home != NULL && segment_kept(home) == NULL && head_loaded(head) == NULL) {
        SCOPED(arena_release) arena segment_turn = {0};
        TRY(turns_take(&log->loaders, caller, slice_of_text(home->reference->name), &segment_turn));
        TRY(segments_keep((segment_list){&home, 1}, store));
    }
    return head_load(head, store, out);
}

status journal_load(journal *log, const call *caller, const relation_head *head,
                    const relation **out) {
    *out = head_loaded(head);
    if (*out != NULL) {
        return OK;
    }
    const segment *home = head->home;
    return status_wrap(
        explain_missing(log, caller, (segment_list){&home, 1}, load_once(log, caller, head, out)),
        "cannot load a table of %s", log->url);
}

void journal_wait_past(journal *log, const call *caller, uint64_t position, int64_t wait_ms) {
    call brief = CALL_WITHIN_MS(wait_ms);
    LOCK_SCOPE(&log->lock);
    while (!call_is_over(&brief) && !call_is_over(caller)) {
        const root *known = protocol_root(log->replica);
        if (known != NULL && known->contents.state.position > position) {
            break;
        }
        call_wait(&brief, &log->has_news, &log->lock);
    }
}

typedef struct {
    commit_order order;
    const call *caller;
} commission;

/* A waiting caller is slow to notice that its call is over, and the next write must not be. */
static status build_if_wanted(void *context, const state *current, arena *memory,
                              StoredRecord *record) {
    const commission *job = context;
    TRY(call_check(job->caller));
    TRY(job->order.build(job->order.context, current, memory, record));
    if (job->order.committer != NULL && record->n_directory + record->n_versions > 0) {
        record->committer = job->order.committer;
    }
    return OK;
}

static bool is_abandoned(const journal_request *request) {
    return call_is_over(((const commission *)request->context)->caller);
}

static const relation *const *planned_by_order(void *context) {
    const commit_order *order = &((const commission *)context)->order;
    return order->planned == NULL ? NULL : order->planned(order->context);
}

static status keep_key_segments(journal *log, const call *caller, const request_key *key) {
    SCOPED(arena_release) arena scratch = {0};
    segment_list unread =
        ledger_unread_segments(&scratch, &journal_peek(log, &scratch)->contents.ledger, key->hash);
    SCOPED(status_release)
    status result = explain_missing(log, caller, unread,
                                    segments_keep(unread, journal_segments(log, caller, &scratch)));
    return result.reason == REASON_CONTENDED ? OK : TAKE(result);
}

status journal_commit(journal *log, const call *caller, commit_order order, arena *memory,
                      commit_receipt *out) {
    for (;; order.meanwhile = NULL) {
        journal_request request = {.build = build_if_wanted,
                                   .context = &(commission){order, caller},
                                   .key = order.key,
                                   .planned = planned_by_order,
                                   .is_abandoned = is_abandoned};
        status result = ask(log, caller, &request, &order, memory, out);
        if (!request.lacks_keys) {
            return result;
        }
        status_release(result);
        TRY(status_as(REASON_COMMIT_STATE_UNKNOWN,
                      status_wrap(keep_key_segments(log, caller, &order.key),
                                  "cannot tell whether this idempotency key was used")));
    }
}

status journal_prepare(journal *log, const call *caller, journal_snapshot seen,
                       compaction_depth depth, arena *memory, slice *out) {
    compaction_order order = {journal_segments(log, caller, memory), log->store_appends,
                              clock_wall_ms(), uuid_random(), depth};
    /* A fold reads no log, and one that rolls have merged away must not excuse what it misses. */
    segment_list all = {0};
    for (tree_cursor at = tree_start(seen.version->contents.segments); tree_next(&at);) {
        if (depth != COMPACT_BY_FOLD ||
            ((const segment *)at.value)->reference->content_case != SEGMENT_OF(LOG)) {
            ARENA_PUSH(memory, all.items, all.count, at.value);
        }
    }
    status result = explain_missing(
        log, caller, all, compaction_prepare(seen.version, seen.bytes, order, memory, out));
    if (result.reason == REASON_CONTENDED) {
        return status_as(REASON_STALE_CHECKPOINT, result);
    }
    if (depth == COMPACT_BY_FOLD) {
        return status_wrap(result, "cannot fold the log");
    }
    if (result.reason != REASON_STORE_DAMAGED || depth != COMPACT_AS_DUE ||
        seen.version->contents.base == NULL) {
        return result;
    }
    /* One bad segment must not make the root grow for every other table. */
    log_failure("cannot fold the log", status_wrap(result, "%s", log->url));
    return journal_prepare(log, caller, seen, COMPACT_BY_ROLL, memory, out);
}

static status install(journal *log, const call *caller, const checkpoint *offer, arena *memory) {
    return ask(log, caller, &(journal_request){.offer = offer}, NULL, memory, &(commit_receipt){0});
}

/* Does nothing unless rolls have overtaken it. */
static status rebase(journal *log, const call *caller, checkpoint *offer, arena *memory) {
    const root *latest = journal_peek(log, memory);
    if (latest == NULL || !rebase_is_possible(offer, latest)) {
        return OK;
    }
    journal_snapshot later = journal_take_snapshot(log, memory);
    REQUIRE(rebase_is_possible(offer, later.version), STALE_CHECKPOINT, "another fold came first");
    return rebase_offer(offer, later.version, later.bytes, journal_segments(log, caller, memory),
                        memory);
}

static status land_fold(journal *log, const call *caller, checkpoint *offer, arena *memory) {
    for (int tries = 1;; tries++) {
        TRY(rebase(log, caller, offer, memory));
        SCOPED(status_release) status result = install(log, caller, offer, memory);
        if (result.reason != REASON_STALE_CHECKPOINT || tries == REBASES_MAX ||
            !rebase_is_possible(offer, journal_peek(log, memory))) {
            return TAKE(result);
        }
    }
}

static void count_landing_fold(journal *log, int change) {
    LOCK_SCOPE(&log->lock);
    log->folds_landing += change;
}

status journal_offer(journal *log, const call *caller, uint64_t last_frame_checksum,
                     slice checkpoint_bytes) {
    /* It holds the versions that a fold replaces, so that they are not freed on the commit path. */
    SCOPED(arena_release) arena scratch = {0};
    const root *seen = journal_peek(log, &scratch);
    /* Decoding here keeps it off the commit path. */
    SCOPED(checkpoint_release) checkpoint offer = {0};
    TRY(checkpoint_open(last_frame_checksum, checkpoint_bytes,
                        seen == NULL ? NULL : &seen->contents,
                        journal_segments(log, caller, &scratch), &offer));
    if (!rebase_suits(&offer, seen)) {
        return install(log, caller, &offer, &scratch);
    }
    /* Most of the way is made up while rolls still go on. */
    TRY(rebase(log, caller, &offer, &scratch));
    count_landing_fold(log, 1);
    status result = land_fold(log, caller, &offer, &scratch);
    count_landing_fold(log, -1);
    return result;
}
