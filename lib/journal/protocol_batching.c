/* Which of the waiting requests go into which write, and when they are judged. */
#include "lib/journal/protocol_private.h"

enum { SEQUEL_AGE_MS_MAX = 500 };

static void move_to(request_list *list, journal_request *request) {
    TAILQ_REMOVE(request->list, request, link);
    TAILQ_INSERT_TAIL(list, request, link);
    request->list = list;
}

static void join(protocol *replica, const batch *building, journal_request *request) {
    bool is_ahead = building == &replica->sequel;
    move_to(is_ahead ? &replica->judged_ahead : &replica->batched, request);
    /* With no write before it, a verdict rests on the known version alone. */
    if (!is_ahead && batch_is_empty(building) && protocol_is_confirmed_for(replica, request)) {
        protocol_answer(replica, request);
    }
}

static void take_offers(protocol *replica, batch *building, slice base_bytes) {
    FOR_EACH_REQUEST(request, &replica->waiting) {
        if (request->offer != NULL) {
            request->result = batch_install(building, base_bytes, request->offer);
            join(replica, building, request);
        }
    }
}

static void take_commits(protocol *replica, batch *building) {
    FOR_EACH_REQUEST(request, &replica->waiting) {
        if (request->build != NULL && !batch_is_full(building)) {
            batch_add(building, request);
            join(replica, building, request);
        }
    }
}

bool protocol_is_waiting(protocol *replica, request_kind wanted) {
    FOR_EACH_REQUEST(request, &replica->waiting) {
        if ((request->build != NULL   ? A_COMMIT
             : request->offer != NULL ? AN_OFFER
                                      : A_READ) == wanted) {
            return true;
        }
    }
    return false;
}

static bool is_due_a_fold_in_place(const protocol *replica) {
    return protocol_is_at_limits(replica) &&
           root_folds_in_place(&replica->known, replica->options.store_appends);
}

static void fold_in_place(protocol *replica) {
    SCOPED(status_release)
    status compacted = status_as(
        REASON_INTERNAL, status_wrap(batch_compact(&replica->write, buffer_slice(&replica->bytes)),
                                     "cannot compact %s", replica->options.name));
    FOR_EACH_REQUEST(request, &replica->waiting) {
        if (failed(compacted) && request->build != NULL) {
            protocol_withdraw(replica, request, status_copy(compacted));
        }
    }
}

/* A key is remembered from its frame's time, so no commit may join a frame much later than that. */
static void drop_sequel_if_old(protocol *replica, moment now) {
    const batch *sequel = &replica->sequel;
    int64_t age_max_ms =
        MIN(SEQUEL_AGE_MS_MAX, sequel->next.contents.state.settings.request_retention_ms / 100);
    if (replica->sequel_phase == SEQUEL_OPEN && now.wall_ms - sequel->frame->time_ms > age_max_ms) {
        protocol_drop_sequel(replica);
    }
}

void protocol_judge_ahead(protocol *replica, moment now) {
    drop_sequel_if_old(replica, now);
    if (!replica->has_write || replica->sequel_phase == SEQUEL_DROPPED) {
        return;
    }
    /* A checkpoint comes first in its write, and needs the whole root's bytes. */
    bool installs =
        !replica->appending && !replica->sequel.rewrites && protocol_is_waiting(replica, AN_OFFER);
    if (installs) {
        protocol_drop_sequel(replica);
    }
    if (replica->sequel_phase != SEQUEL_OPEN) {
        batch_start(&replica->sequel, &replica->write.next, replica->options.writer_id,
                    replica->sequence + 1, now.wall_ms);
        replica->sequel_phase = SEQUEL_OPEN;
    }
    if (installs) {
        take_offers(replica, &replica->sequel, buffer_slice(&replica->write.bytes));
    }
    take_commits(replica, &replica->sequel);
}

static bool can_use_sequel(protocol *replica) {
    FOR_EACH_REQUEST(request, &replica->judged_ahead) {
        if (request->is_abandoned != NULL && request->is_abandoned(request)) {
            return false;
        }
    }
    return replica->sequel_phase == SEQUEL_OPEN && !batch_is_empty(&replica->sequel) &&
           (replica->sequel.rewrites ||
            (!protocol_is_waiting(replica, AN_OFFER) && !is_due_a_fold_in_place(replica)));
}

static void open_write(protocol *replica, moment now) {
    drop_sequel_if_old(replica, now);
    if (can_use_sequel(replica)) {
        replica->write = TAKE(replica->sequel);
        FOR_EACH_REQUEST(request, &replica->judged_ahead) {
            move_to(&replica->batched, request);
        }
        return;
    }
    protocol_drop_sequel(replica);
    batch_start(&replica->write, &replica->known, replica->options.writer_id, replica->sequence + 1,
                now.wall_ms);
    take_offers(replica, &replica->write, buffer_slice(&replica->bytes));
    if (!replica->write.rewrites && protocol_is_waiting(replica, A_COMMIT) &&
        is_due_a_fold_in_place(replica)) {
        fold_in_place(replica);
    }
}

bool protocol_wants_appends(const protocol *replica, const root *version) {
    return replica->options.store_appends && root_wants_appends(version);
}

/* Every replica replaces the object at the same frames, so none has to count the others' appends.
 */
static bool is_due_a_replace(const protocol *replica) {
    uint64_t count_max = (uint64_t)replica->options.store_append_count_max;
    return count_max > 0 && (replica->known.frame_count + 1) % (count_max + 1) == 0;
}

void protocol_build_write(protocol *replica, moment now) {
    batch *write = &replica->write;
    open_write(replica, now);
    replica->sequel_phase = SEQUEL_NONE;
    take_commits(replica, write);
    if (batch_is_empty(write)) {
        protocol_requeue_batch(replica);
        return;
    }
    replica->appending = !write->rewrites && !replica->torn &&
                         protocol_wants_appends(replica, &replica->known) &&
                         !is_due_a_replace(replica);
    if (!replica->appending && !write->rewrites) {
        buffer_append(&write->bytes, buffer_slice(&replica->bytes));
    }
    batch_seal(write);
    replica->sequence++;
    replica->has_write = true;
}
