#include "lib/journal/journal.h"

#include <sodium.h>
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/journal/protocol.h"

/* A storage request that takes longer is given up, and a write is then in doubt. */
enum { STORAGE_REQUEST_MS_MAX = 20000 };

struct journal {
    cloud_client *cloud;
    char *url;
    pthread_t thread;

    pthread_mutex_t lock; /* Guards all below. It is not held during I/O. */
    pthread_cond_t has_work;
    pthread_cond_t has_news;
    protocol *replica;
    call storage_call;
    bool stopping;
};

static moment now(void) {
    return (moment){clock_wall_ms(), clock_steady_ms()};
}

static void do_storage_work(journal *log, const protocol_work *work) {
    log->storage_call.deadline_ms = call_deadline_in(STORAGE_REQUEST_MS_MAX);
    store_access access = {.cloud = log->cloud, .call = &log->storage_call};
    pthread_mutex_unlock(&log->lock);
    if (work->kind == WORK_WRITE) {
        write_result result = store_write(&access, log->url, work->write);
        pthread_mutex_lock(&log->lock);
        protocol_write_done(log->replica, now(), result);
    } else {
        SCOPED(arena_release) arena scratch = {0};
        read_result result = {0};
        status outcome = store_read(&access, log->url, work->read, &scratch, &result);
        pthread_mutex_lock(&log->lock);
        protocol_read_done(log->replica, now(), outcome, &result);
    }
    pthread_cond_broadcast(&log->has_news);
}

static void *drive(void *argument) {
    journal *log = argument;
    LOCK_SCOPE(&log->lock);
    while (!log->stopping) {
        protocol_work work = protocol_next(log->replica, now());
        if (work.kind == WORK_NONE) {
            pthread_cond_wait(&log->has_work, &log->lock);
        } else if (work.kind == WORK_WAIT) {
            condition_wait_until(&log->has_work, &log->lock, work.until_ms);
        } else {
            do_storage_work(log, &work);
        }
    }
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
    protocol_free(log->replica);
    free(log->url);
}

journal *journal_new(cloud_client *cloud, const char *url, store_traits traits, object_kind kind,
                     uuid owner) {
    journal *log = shared_new(sizeof *log, journal_destroy);
    log->cloud = cloud;
    log->url = memory_copy_text(url);
    protocol_options options = {.name = log->url,
                                .kind = kind,
                                .owner = owner,
                                .store_appends = traits.appends,
                                .store_tears_tail = traits.tears_tail,
                                .store_append_count_max = traits.append_count_max,
                                .store_write_interval_ms = traits.write_interval_ms};
    randombytes_buf(&options.writer_id, sizeof options.writer_id);
    log->replica = protocol_new(&options);
    log->thread = thread_start("journal", drive, log);
    return log;
}

typedef struct {
    journal_request request;
    pthread_cond_t done;
} waiter;

static void wake(journal_request *request) {
    pthread_cond_signal(&((waiter *)request)->done);
}

static status ask(journal *log, const call *caller, journal_request request,
                  const commit_order *order, arena *memory, commit_receipt *out) {
    *out = (commit_receipt){0};
    TRY(call_check(caller));
    waiter self = {.request = request};
    self.request.on_done = wake;
    {
        LOCK_SCOPE(&log->lock);
        protocol_submit(log->replica, &self.request);
        pthread_cond_signal(&log->has_work);
        if (order != NULL && order->meanwhile != NULL && !self.request.done) {
            pthread_mutex_unlock(&log->lock);
            order->meanwhile(order->context);
            pthread_mutex_lock(&log->lock);
        }
        while (!self.request.done && !call_is_over(caller)) {
            call_wait(caller, &self.done, &log->lock);
        }
        if (!self.request.done) {
            protocol_withdraw(log->replica, &self.request,
                              status_wrap(call_check(caller), "waiting for %s", log->url));
        }
    }
    *out = (commit_receipt){state_hold(memory, &self.request.state), self.request.position,
                            self.request.replayed};
    state_release(&self.request.state);
    return self.request.result;
}

static const state *recent_state(journal *log, int64_t staleness_ms, arena *memory) {
    LOCK_SCOPE(&log->lock);
    int64_t confirmed_ms = 0;
    bool recent = protocol_confirmed_at(log->replica, &confirmed_ms) &&
                  clock_steady_ms() - confirmed_ms < staleness_ms;
    return recent ? state_hold(memory, &protocol_root(log->replica)->contents.state) : NULL;
}

status journal_read(journal *log, const call *caller, int64_t staleness_ms, arena *memory,
                    const state **out) {
    *out = staleness_ms > 0 ? recent_state(log, staleness_ms, memory) : NULL;
    if (*out == NULL) {
        commit_receipt receipt;
        TRY(ask(log, caller, (journal_request){0}, NULL, memory, &receipt));
        *out = receipt.state;
    }
    return OK;
}

static void release_held(void *held) {
    root_release(held);
}

const root *journal_peek(journal *log, arena *memory) {
    root *held = ARENA_NEW(memory, root);
    LOCK_SCOPE(&log->lock);
    if (protocol_root(log->replica) == NULL) {
        return NULL;
    }
    *held = root_copy(protocol_root(log->replica));
    return arena_defer(memory, release_held, held);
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
    return job->order.build(job->order.context, current, memory, record);
}

status journal_commit(journal *log, const call *caller, commit_order order, arena *memory,
                      commit_receipt *out) {
    journal_request request = {
        .build = build_if_wanted, .context = &(commission){order, caller}, .key = order.key};
    return ask(log, caller, request, &order, memory, out);
}

status journal_offer(journal *log, const call *caller, uint64_t last_frame_checksum,
                     slice checkpoint_bytes) {
    /* Decoding here keeps it off the commit path. */
    SCOPED(contents_release) contents decoded = {0};
    TRY(status_as(REASON_INVALID_ARGUMENT, status_wrap(contents_restore(checkpoint_bytes, &decoded),
                                                       "the checkpoint is unusable")));
    SCOPED(arena_release) arena scratch = {0};
    checkpoint offer = {last_frame_checksum, checkpoint_bytes, decoded};
    return ask(log, caller, (journal_request){.offer = &offer}, NULL, &scratch,
               &(commit_receipt){0});
}
