#include "lib/journal/protocol.h"

#include <stdlib.h>

#include "lib/journal/protocol_private.h"

enum { WAITING_MAX = 10000, RETRY_WAIT_FIRST_MS = 10, RETRY_WAIT_MAX_MS = 5000 };

protocol *protocol_new(const protocol_options *options) {
    protocol *replica = memory_new(sizeof *replica);
    replica->options = *options;
    replica->reading = READ_WHOLE_FIRST;
    replica->manners.write_interval_ms = options->store_write_interval_ms;
    TAILQ_INIT(&replica->waiting);
    TAILQ_INIT(&replica->batched);
    TAILQ_INIT(&replica->judged_ahead);
    return replica;
}

void protocol_free(protocol *replica) {
    ASSERT(replica->request_count == 0);
    root_release(&replica->known);
    buffer_release(&replica->bytes);
    batch_release(&replica->write);
    batch_release(&replica->sequel);
    free(replica);
}

const root *protocol_root(const protocol *replica) {
    return replica->known.size == 0 ? NULL : &replica->known;
}

slice protocol_bytes(const protocol *replica) {
    return buffer_slice(&replica->bytes);
}

bool protocol_is_at_limits(const protocol *replica) {
    return replica->known.header.least_writer_version <= FORMAT_VERSION &&
           root_log_fullness(&replica->known, replica->options.store_appends) >= 1;
}

bool protocol_needs_offer(const protocol *replica) {
    return protocol_root(replica) != NULL && protocol_is_at_limits(replica) &&
           !root_folds_in_place(&replica->known, replica->options.store_appends);
}

bool protocol_confirmed_at(const protocol *replica, int64_t *out_ms) {
    *out_ms = replica->confirmed_ms;
    return replica->confirmed > 0 && !replica->unusable;
}

last_write protocol_last_write(const protocol *replica) {
    return replica->latest;
}

bool protocol_is_starved(const protocol *replica) {
    return replica->request_count > 0 && fairness_is_starved(&replica->manners);
}

void protocol_give_way(protocol *replica) {
    replica->manners.was_asked = true;
}

/* Answering requests. */

/* Invariant 2: verdicts die with the state that they were made on. */
static void requeue(protocol *replica, request_list *judged) {
    FOR_EACH_REQUEST(request, judged) {
        status_release(TAKE(request->result));
        request->list = &replica->waiting;
        request->written = false;
    }
    TAILQ_CONCAT(judged, &replica->waiting, link);
    TAILQ_CONCAT(&replica->waiting, judged, link);
}

/* No other is begun for the same write, or a run of withdrawals would judge the rest for each. */
void protocol_drop_sequel(protocol *replica) {
    requeue(replica, &replica->judged_ahead);
    batch_release(&replica->sequel);
    replica->sequel_phase = SEQUEL_DROPPED;
}

void protocol_answer(protocol *replica, journal_request *request) {
    TAILQ_REMOVE(request->list, request, link);
    replica->request_count--;
    request->state = state_copy(&replica->known.contents.state);
    request->done = true;
    if (request->on_done != NULL) {
        request->on_done(request);
    }
}

/* A retry shares the fate of the earlier request with its key. */
static bool may_have_landed(const protocol *replica, const journal_request *request) {
    const root *latest = replica->has_write ? &replica->write.next : &replica->known;
    return request->written ||
           (request->key.present && ledger_recall(&latest->contents.ledger, request->key.hash,
                                                  &(remembered_request){0}) != RECALL_NOTHING);
}

void protocol_withdraw(protocol *replica, journal_request *request, status cause) {
    if (request->list == &replica->judged_ahead) {
        protocol_drop_sequel(replica);
    }
    if (may_have_landed(replica, request)) {
        cause = status_as(REASON_COMMIT_STATE_UNKNOWN,
                          status_wrap(cause, "the commit may or may not have been applied"));
    }
    status_release(request->result);
    request->result = cause;
    request->lacks_keys = false;
    request->replayed = false;
    protocol_answer(replica, request);
}

static void fail_all(protocol *replica, request_list *list, status cause) {
    FOR_EACH_REQUEST(request, list) {
        protocol_withdraw(replica, request, status_copy(cause));
    }
}

void protocol_submit(protocol *replica, journal_request *request) {
    request->arrival = replica->begun;
    request->list = &replica->waiting;
    TAILQ_INSERT_TAIL(&replica->waiting, request, link);
    if (++replica->request_count > WAITING_MAX) {
        protocol_withdraw(replica, request,
                          FAIL(OVERLOADED,
                               "the limit of %d requests waiting for storage is reached",
                               WAITING_MAX));
    }
}

/* Invariant 6: whether storage has vouched for the known version since the request arrived. */
bool protocol_is_confirmed_for(const protocol *replica, const journal_request *request) {
    return replica->confirmed > request->arrival;
}

static void confirm(protocol *replica) {
    replica->confirmed = replica->begun;
    replica->confirmed_ms = replica->begun_ms;
    replica->reading = READ_WHEN_ASKED;
    replica->unusable = false;
    FOR_EACH_REQUEST(request, &replica->waiting) {
        if (request->build == NULL && request->offer == NULL &&
            protocol_is_confirmed_for(replica, request)) {
            request->position = replica->known.contents.state.position;
            protocol_answer(replica, request);
        }
    }
}

/* Ending a write. */

static void forget_write(protocol *replica) {
    batch_release(&replica->write);
    replica->has_write = false;
    replica->in_doubt = false;
    replica->went_unanswered = false;
}

static void answer_batch(protocol *replica) {
    FOR_EACH_REQUEST(request, &replica->batched) {
        protocol_answer(replica, request);
    }
    forget_write(replica);
}

void protocol_requeue_batch(protocol *replica) {
    requeue(replica, &replica->batched);
    forget_write(replica);
}

static void rest_after_write(protocol *replica, moment now) {
    replica->next_write_ms = fairness_note_win(&replica->manners, replica->begun_ms, now.steady_ms);
}

static void settle(protocol *replica, moment now, const root *base) {
    const StoredFrame *frame = replica->write.frame;
    write_outcome fate = WRITE_UNKNOWN;
    if (frame->n_records == 0) {
        fate = WRITE_REFUSED; /* A bare compaction is simply judged again. */
    } else if (!replica->went_unanswered ||
               uuid_equal(base->header.incarnation, replica->known.header.incarnation)) {
        /* A refusal is how an idle replica learns of a restore, which keeps the backup's writers.
         */
        fate = ledger_judge_write(&replica->known.contents.ledger, frame->writer_id,
                                  frame->sequence, base->contents.state.position);
    }
    if (fate == WRITE_APPLIED) {
        rest_after_write(replica, now);
        answer_batch(replica);
        return;
    }
    fairness_note_loss(&replica->manners, now.steady_ms, replica->confirmed_ms,
                       ledger_rivals_after(&replica->known.contents.ledger, frame->writer_id,
                                           base->contents.state.position));
    if (fate == WRITE_UNKNOWN) {
        SCOPED(status_release)
        status cause =
            FAIL(COMMIT_STATE_UNKNOWN, "%s no longer remembers this writer", replica->options.name);
        fail_all(replica, &replica->batched, cause);
    }
    protocol_requeue_batch(replica);
}

static void wait_before_retry(protocol *replica, moment now, reason why) {
    int64_t least_ms = RETRY_WAIT_FIRST_MS;
    if (why == REASON_STORAGE_THROTTLED) {
        least_ms = protocol_root(replica) != NULL
                       ? replica->known.contents.state.settings.throttle_wait_min_ms
                       : settings_from((properties){0}).throttle_wait_min_ms;
    }
    replica->retry_wait_ms =
        MAX(MAX(least_ms, 1), MIN(2 * replica->retry_wait_ms, RETRY_WAIT_MAX_MS));
    replica->not_before_ms = now.steady_ms + replica->retry_wait_ms;
}

/* Starting work. */

protocol_work protocol_next(protocol *replica, moment now) {
    /* A write in doubt is settled even if nobody waits, unless the root can't be read at all. */
    if (replica->request_count == 0 && (!replica->has_write || replica->unusable)) {
        replica->retry_wait_ms = 0;
        replica->manners.losses = 0;
        return (protocol_work){.kind = WORK_NONE};
    }
    if (now.steady_ms < replica->not_before_ms) {
        return (protocol_work){.kind = WORK_WAIT, .until_ms = replica->not_before_ms};
    }
    if (!replica->has_write && replica->reading == READ_WHEN_ASKED) {
        if (now.steady_ms >= replica->next_write_ms) {
            protocol_build_write(replica, now);
        } else if (!protocol_is_waiting(replica, A_READ)) {
            return (protocol_work){.kind = WORK_WAIT, .until_ms = replica->next_write_ms};
        }
        if (replica->request_count == 0) {
            return (protocol_work){.kind = WORK_NONE};
        }
    }
    replica->begun++;
    replica->begun_ms = now.steady_ms;
    if (replica->reading == READ_WHOLE_FIRST) {
        return (protocol_work){.kind = WORK_READ};
    }
    if (replica->reading == READ_TAIL_FIRST || !replica->has_write) {
        return (protocol_work){
            .kind = WORK_READ,
            .read = {.offset = replica->known.size, .unless_version = replica->version}};
    }
    return (protocol_work){.kind = WORK_WRITE,
                           .write = {replica->appending ? WRITE_APPEND : WRITE_REPLACE,
                                     replica->version, replica->known.size,
                                     buffer_slice(&replica->write.bytes),
                                     protocol_wants_appends(replica, &replica->write.next)}};
}

/* Reports. */

/* It has the same condition and gives the same bytes, so it is one write with the append. */
static void turn_into_replace(protocol *replica) {
    SCOPED(buffer_release) buffer frame = TAKE(replica->write.bytes);
    buffer_append(&replica->write.bytes, buffer_slice(&replica->bytes));
    buffer_append(&replica->write.bytes, buffer_slice(&frame));
    replica->appending = false;
}

void protocol_write_done(protocol *replica, moment now, write_result result) {
    SCOPED(status_release) status cause = result.cause;
    if (result.outcome == WRITE_APPLIED) {
        if (replica->appending) {
            buffer_append(&replica->bytes, buffer_slice(&replica->write.bytes));
        } else {
            buffer_release(&replica->bytes);
            replica->bytes = TAKE(replica->write.bytes);
        }
        root_release(&replica->known);
        replica->known = TAKE(replica->write.next);
        replica->version = result.version;
        replica->torn = false;
        replica->retry_wait_ms = 0;
        if (replica->write.frame->n_records > 0) {
            replica->latest =
                (last_write){replica->options.writer_id, replica->known.contents.state.position};
        }
        rest_after_write(replica, now);
        answer_batch(replica);
        confirm(replica);
        return;
    }
    protocol_drop_sequel(replica); /* Its base may never exist. */
    if (result.needs_replace && replica->appending) {
        turn_into_replace(replica);
        if (result.outcome == WRITE_FAILED && !replica->in_doubt) {
            return;
        }
    }
    bool throttled = cause.reason == REASON_STORAGE_THROTTLED;
    if (throttled) {
        wait_before_retry(replica, now, cause.reason);
    }
    if (result.outcome == WRITE_FAILED && !replica->in_doubt) {
        journal_request *last = TAILQ_LAST(&replica->batched, request_list);
        protocol_requeue_batch(replica);
        for (bool more = !throttled && last != NULL; more;) {
            journal_request *first = TAILQ_FIRST(&replica->waiting);
            more = first != last;
            protocol_withdraw(replica, first, status_copy(cause));
        }
        return;
    }
    /* Invariant 5: even a refusal may be the work of an earlier copy of this write. */
    replica->in_doubt = true;
    replica->went_unanswered = replica->went_unanswered || result.outcome == WRITE_UNKNOWN;
    replica->reading = READ_TAIL_FIRST;
}

/* Invariant 7 and more: a root may change only by growing, by compaction or by a restore. */
static status check_succession(const protocol *replica, const root *found) {
    const root *known = protocol_root(replica);
    uuid owner = known != NULL ? known->header.owner : replica->options.owner;
    REQUIRE(found->header.kind == replica->options.kind, STORE_DAMAGED,
            "header at offset 0: it is another kind of object");
    REQUIRE(uuid_equal(found->header.owner, owner) ||
                (known == NULL && found->header.kind == OBJECT_REGISTRY),
            STORE_DAMAGED, "header at offset 0: it belongs to %s, not to %s",
            uuid_format(found->header.owner).text, uuid_format(owner).text);
    /* A restore raises it too, so that a version from before one is refused like any other. */
    REQUIRE(known == NULL || found->header.generation > known->header.generation, STORE_DAMAGED,
            "it was rolled back or replaced: it is at generation %" PRIu64 ", position %" PRIu64
            ", and does not continue generation %" PRIu64 ", position %" PRIu64,
            found->header.generation, found->contents.state.position, known->header.generation,
            known->contents.state.position);
    return OK;
}

/* Reads a version that starts at `offset` of the object, which is 0 or the known size. */
static status read_version(const protocol *replica, size_t offset, slice bytes,
                           const segment_store *store, root *out) {
    bool may_be_torn = replica->options.store_tears_tail;
    if (offset > 0) {
        /* The bytes may be the end of another generation, so only whole frames prove anything. */
        *out = root_copy(&replica->known);
        REQUIRE(bytes.size > 0, STORE_DAMAGED, "it changed without growing");
        return root_extend(out, bytes, false);
    }
    if (protocol_root(replica) != NULL && slice_starts_with(bytes, buffer_slice(&replica->bytes))) {
        *out = root_copy(&replica->known);
        return root_extend(out, slice_from(bytes, out->size), may_be_torn);
    }
    TRY(root_open(bytes, &replica->known, store, may_be_torn, out));
    return check_succession(replica, out);
}

static size_t reading_offset(const protocol *replica) {
    return replica->reading == READ_WHOLE_FIRST ? 0 : replica->known.size;
}

void protocol_interpret(const protocol *replica, const segment_store *store,
                        protocol_reading *reading) {
    if (!failed(reading->outcome) && reading->result.outcome == READ_FOUND) {
        reading->opened = read_version(replica, reading_offset(replica), reading->result.bytes,
                                       store, &reading->found);
    }
}

static void adopt_version(protocol *replica, moment now, const read_result *result, root found) {
    size_t offset = reading_offset(replica);
    SCOPED(root_release) root base = replica->known;
    replica->known = found;
    replica->latest = ledger_last_write(&found.contents.ledger);
    if (replica->options.keeps_no_events) {
        tree_release(&replica->known.contents.events);
        replica->known.contents.events_after = UINT64_MAX;
    }
    replica->bytes.size = offset;
    buffer_append(&replica->bytes, slice_part(result->bytes, 0, replica->known.size - offset));
    replica->torn = replica->known.size < offset + result->bytes.size;
    bool moved = !text_equal(replica->version.text, result->version.text);
    replica->version = result->version;
    if (replica->has_write && moved) {
        settle(replica, now, &base);
    }
}

static void read_failed(protocol *replica, moment now, status cause) {
    bool may_pass =
        reason_code(cause.reason) == CODE_UNAVAILABLE || cause.reason == REASON_DEADLINE_EXCEEDED;
    replica->unusable = replica->unusable || !may_pass;
    if (replica->reading == READ_WHEN_ASKED) {
        replica->reading = READ_TAIL_FIRST;
    }
    if (cause.reason != REASON_STORAGE_THROTTLED) {
        fail_all(replica, &replica->waiting, cause);
    }
    if (!may_pass) {
        fail_all(replica, &replica->batched, cause);
    } else if (replica->has_write || cause.reason == REASON_STORAGE_THROTTLED) {
        wait_before_retry(replica, now, cause.reason);
    }
}

/* Whether a version that can't be opened is worth reading again. Invariant 8: a segment is
 * collected only once the root has let it go, so only a second miss under one header is damage. */
static bool may_open_if_read_whole(protocol *replica, const root *found, status cause) {
    bool is_first_miss = cause.reason == REASON_FILE_NOT_FOUND &&
                         found->header_checksum != replica->incomplete_header;
    if (is_first_miss) {
        replica->incomplete_header = found->header_checksum;
    }
    return is_first_miss || replica->reading != READ_WHOLE_FIRST;
}

/* Consumes the cause. */
static status explain_unopened(const char *name, status cause) {
    if (cause.reason != REASON_STORE_DAMAGED && cause.reason != REASON_FILE_NOT_FOUND) {
        return status_wrap(cause, "cannot open %s", name);
    }
    SCOPED(status_release) status damage = cause;
    return FAIL(STORE_DAMAGED, "%s is damaged: %s (see `growler verify` and `growler restore`)",
                name, damage.message);
}

void protocol_read_done(protocol *replica, moment now, protocol_reading reading) {
    SCOPED(status_release) status cause = reading.outcome;
    SCOPED(root_release) root found = reading.found;
    const char *name = replica->options.name;
    protocol_drop_sequel(replica);
    if (!failed(cause) && reading.result.outcome == READ_MISSING) {
        cause = FAIL(STORE_DAMAGED, "%s is missing: `growler restore` brings it back from a backup",
                     name);
    } else if (failed(reading.opened)) {
        cause = reading.opened;
        if (may_open_if_read_whole(replica, &found, cause)) {
            replica->reading = READ_WHOLE_FIRST;
            return;
        }
        cause = explain_unopened(name, cause);
    } else if (!failed(cause) && reading.result.outcome == READ_FOUND) {
        adopt_version(replica, now, &reading.result, TAKE(found));
    }
    if (failed(cause)) {
        read_failed(replica, now, cause);
        return;
    }
    if (replica->has_write) {
        wait_before_retry(replica, now, REASON_NONE);
    }
    confirm(replica);
}
