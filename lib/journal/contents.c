#include "lib/journal/contents.h"

#include "lib/proto/proto.h"

contents contents_copy(const contents *original) {
    return (contents){state_copy(&original->state),  ledger_copy(&original->ledger),
                      tree_copy(original->segments), original->base,
                      tree_copy(original->events),   original->events_after};
}

void contents_release(contents *current) {
    state_release(&current->state);
    ledger_release(&current->ledger);
    tree_release(&current->segments);
    tree_release(&current->events);
}

static void keep_event(contents *current, const event *told) {
    if (told != NULL) {
        tree_put(&current->events, TREE_KEY(told->shown->position), told);
    }
    if (current->events.count > EVENTS_KEPT) {
        tree_cursor oldest = tree_start(current->events);
        tree_next(&oldest);
        current->events_after = ((const event *)oldest.value)->shown->position;
        tree_remove(&current->events, TREE_KEY(current->events_after));
    }
}

static status apply(contents *current, const StoredRecord *record, int64_t time_ms,
                    decoding_time when, const relation *const *planned) {
    bool tells = current->state.position >= current->events_after;
    directory before = tells ? directory_copy(&current->state.entries) : (directory){0};
    status result = state_apply(&current->state, record, when, planned);
    if (tells && !failed(result)) {
        SCOPED(shared_release)
        const event *told = event_of(&before, &current->state, record, time_ms);
        keep_event(current, told);
    }
    directory_release(&before);
    TRY(result);
    return record->request == NULL ? OK
                                   : ledger_note_request(&current->ledger, record->request,
                                                         current->state.position, time_ms);
}

status contents_apply_record(contents *current, const StoredRecord *record, int64_t time_ms,
                             decoding_time when) {
    return apply(current, record, time_ms, when, NULL);
}

status contents_apply_planned(contents *current, const StoredRecord *record, int64_t time_ms,
                              const relation *const *planned) {
    return apply(current, record, time_ms, DECODE_NOW, planned);
}

static status another_history(uint64_t position) {
    return FAIL(STORE_DAMAGED,
                "it was rolled back or replaced: its first %" PRIu64
                " records are not those that this process has read",
                position);
}

status contents_apply_frame(contents *current, slice body, decoding_time when,
                            const contents *earlier) {
    SCOPED(arena_release) arena scratch = {0};
    StoredFrame *frame = NULL;
    TRY(PROTO_UNPACK(&scratch, StoredFrame, PROTO_FROM_STORAGE, body, &frame));
    REQUIRE(frame->n_records > 0, STORE_DAMAGED, "it has no record");
    uint64_t start = current->ledger.position;
    if (earlier != NULL && start < earlier->state.position &&
        earlier->state.position < start + frame->n_records) {
        return another_history(earlier->state.position);
    }
    bool is_new = start == current->state.position;
    for (size_t i = 0; is_new && i < frame->n_records; i++) {
        TRY(status_wrap(contents_apply_record(current, frame->records[i], frame->time_ms, when),
                        "record %zu", i));
    }
    ledger_note_frame(&current->ledger, frame, body);
    return contents_meet(current, earlier);
}

/* A table that has not been used since the last fold is let go of, which bounds memory. */
static void inherit(UNUSED void *context, const void *old_head, const void *new_head) {
    if (old_head != NULL && new_head != NULL) {
        head_inherit(new_head, old_head);
    }
}

static void take_events(contents *current, const contents *other) {
    tree_release(&current->events);
    current->events = tree_copy(other->events);
    current->events_after = other->events_after;
}

status contents_meet(contents *current, const contents *earlier) {
    if (earlier == NULL || current->ledger.position != earlier->state.position) {
        return OK;
    }
    if (current->ledger.history != earlier->ledger.history) {
        return another_history(earlier->state.position);
    }
    tree_differences(earlier->state.heads, current->state.heads, inherit, NULL);
    if (earlier->events_after <= current->events_after) {
        take_events(current, earlier);
    }
    return OK;
}

void contents_catch_up(contents *current, const contents *ahead) {
    if (current->base == NULL || current->base != ahead->base) {
        return;
    }
    state_release(&current->state);
    current->state = state_copy(&ahead->state);
    ledger_take_requests(&current->ledger, &ahead->ledger);
    take_events(current, ahead);
}

int64_t contents_requests_kept_since(const contents *current, int64_t now_ms) {
    return now_ms - MIN(now_ms, current->state.settings.request_retention_ms);
}

segment_list contents_live_keys(arena *memory, const contents *current, int64_t now_ms,
                                StoredCheckpoint *out) {
    segment_list all = segments_of_kind(memory, current->ledger.key_segments, SEGMENT_OF(KEYS));
    segment_list live = {0};
    for (size_t i = 0; i < all.count; i++) {
        int64_t latest_ms = (int64_t)all.items[i]->reference->keys->last;
        if (latest_ms < contents_requests_kept_since(current, now_ms)) {
            out->requests_forgotten_through_ms = MAX(out->requests_forgotten_through_ms, latest_ms);
        } else {
            ARENA_PUSH(memory, live.items, live.count, all.items[i]);
        }
    }
    return live;
}

status contents_fold(arena *memory, const contents *current, const segment_store *store,
                     int64_t now_ms, slice *out) {
    SCOPED(arena_release) arena scratch = {0};
    StoredCheckpoint *checkpoint = NULL;
    TRY(state_store_whole(&scratch, &current->state, store, &checkpoint));
    ledger_store_writers(&scratch, &current->ledger, now_ms, checkpoint);
    remembered_list requests = ledger_requests_since(
        &scratch, &current->ledger, contents_requests_kept_since(current, now_ms), checkpoint);
    segment_list keys = contents_live_keys(&scratch, current, now_ms, checkpoint);
    TRY(segments_keep(keys, store));
    for (size_t i = 0; i < keys.count; i++) {
        key_segment_append_to(&scratch, keys.items[i], &requests);
    }
    keys_store_in_checkpoint(&scratch, requests, checkpoint);
    *out = proto_pack(memory, &checkpoint->base);
    return OK;
}
