#include "lib/journal/contents.h"

#include "lib/proto/proto.h"

enum { EVENTS_KEPT = 10000 };

contents contents_copy(const contents *original) {
    return (contents){state_copy(&original->state), ledger_copy(&original->ledger),
                      tree_copy(original->events), original->events_after};
}

void contents_release(contents *current) {
    state_release(&current->state);
    ledger_release(&current->ledger);
    tree_release(&current->events);
}

static void keep_event(contents *current, const event *told) {
    if (told != NULL && told->shown->position > current->events_after) {
        tree_put(&current->events, TREE_KEY(told->shown->position), told);
    }
    if (current->events.count > EVENTS_KEPT) {
        tree_cursor oldest = tree_start(current->events);
        tree_next(&oldest);
        current->events_after = ((const event *)oldest.value)->shown->position;
        tree_remove(&current->events, TREE_KEY(current->events_after));
    }
}

status contents_apply_record(contents *current, const StoredRecord *record, int64_t time_ms) {
    directory before = directory_copy(&current->state.entries);
    status result = state_apply(&current->state, record);
    if (!failed(result)) {
        SCOPED(shared_release)
        const event *told = event_of(&before, &current->state, record, time_ms);
        keep_event(current, told);
        if (record->request != NULL) {
            ledger_note_request(&current->ledger, record->request, current->state.position,
                                time_ms);
        }
    }
    directory_release(&before);
    return result;
}

status contents_apply_frame(contents *current, slice body) {
    SCOPED(arena_release) arena scratch = {0};
    StoredFrame *frame = NULL;
    TRY(PROTO_UNPACK(&scratch, StoredFrame, PROTO_FROM_STORAGE, body, &frame));
    REQUIRE(frame->n_records > 0, STORE_DAMAGED, "it has no record");
    for (size_t i = 0; i < frame->n_records; i++) {
        TRY(status_wrap(contents_apply_record(current, frame->records[i], frame->time_ms),
                        "record %zu", i));
    }
    ledger_note_write(&current->ledger, frame, current->state.position);
    return OK;
}

status contents_restore(slice checkpoint, contents *out) {
    *out = (contents){0};
    SCOPED(arena_release) arena scratch = {0};
    StoredCheckpoint *stored = NULL;
    TRY(PROTO_UNPACK(&scratch, StoredCheckpoint, PROTO_FROM_STORAGE, checkpoint, &stored));
    out->events_after = stored->position;
    TRY(state_restore(stored, &out->state));
    return ledger_restore(stored, &out->ledger);
}

slice contents_fold(arena *memory, const contents *current, int64_t now_ms) {
    SCOPED(arena_release) arena scratch = {0};
    StoredCheckpoint *checkpoint = PROTO_NEW(&scratch, StoredCheckpoint);
    state_store(&scratch, &current->state, checkpoint);
    ledger_store(&scratch, &current->ledger, now_ms, current->state.settings.request_retention_ms,
                 checkpoint);
    return proto_pack(memory, &checkpoint->base);
}

void contents_inherit_events(contents *restored, const contents *earlier) {
    if (earlier->state.position >= restored->state.position) {
        tree_release(&restored->events);
        restored->events = tree_copy(earlier->events);
        restored->events_after = earlier->events_after;
    }
}
