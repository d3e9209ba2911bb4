/* contents_restore: from a checkpoint, and the segments that it names, to contents. */
#include "lib/journal/contents.h"
#include "lib/proto/proto.h"

/* A segment that `earlier` has keeps the body that it has read. */
static status add_segments(tree *all, const StoredCheckpoint *checkpoint, const contents *earlier) {
    for (size_t i = 0; i < checkpoint->n_segments; i++) {
        const StoredSegmentReference *reference = checkpoint->segments[i];
        slice name = slice_of_text(reference->name);
        REQUIRE(tree_get(*all, name) == NULL, STORE_DAMAGED, "it names segment %s twice",
                reference->name);
        SCOPED(shared_release)
        const segment *each =
            earlier == NULL ? NULL : shared_retain(tree_get(earlier->segments, name));
        if (each == NULL) {
            TRY(segment_new(reference, &each));
        }
        REQUIRE(proto_equal(&each->reference->base, &reference->base), STORE_DAMAGED,
                "it gives the name of segment %s to another", reference->name);
        tree_put(all, name, each);
    }
    return OK;
}

static void put_all(tree *into, segment_list some) {
    for (size_t i = 0; i < some.count; i++) {
        tree_put(into, slice_of_text(some.items[i]->reference->name), some.items[i]);
    }
}

static status start_from_directory(const StoredSegment *body, const contents *earlier,
                                   contents *out) {
    SCOPED(arena_release) arena scratch = {0};
    const segment *base = out->base;
    const StoredCheckpoint *stored = body->directory;
    size_t others = out->segments.count;
    status result = add_segments(&out->segments, stored, earlier);
    segment_list tables = segments_of_kind(&scratch, out->segments, SEGMENT_OF(TABLES));
    if (!failed(result)) {
        result = others + tables.count == out->segments.count &&
                         stored->position == base->reference->directory
                     ? state_restore(stored, tables, earlier == NULL ? NULL : &earlier->state,
                                     &out->state)
                     : FAIL(STORE_DAMAGED, "it does not hold what the root says");
    }
    out->ledger.position = out->events_after = stored->position;
    out->ledger.history = stored->history;
    return status_wrap(result, "segment %s", base->reference->name);
}

/* With the same directory segment, the state and the requests are as they were. */
static void go_on_from(const contents *earlier, contents *out) {
    SCOPED(arena_release) arena scratch = {0};
    put_all(&out->segments, segments_of_kind(&scratch, earlier->segments, SEGMENT_OF(TABLES)));
    out->state = state_copy(&earlier->state);
    out->ledger = ledger_copy(&earlier->ledger);
    out->events = tree_copy(earlier->events);
    out->events_after = earlier->events_after;
}

static status replay_log(const segment *log, const StoredSegment *body, const contents *earlier,
                         contents *out) {
    uint64_t position = log->reference->log->first - 1;
    for (size_t i = 0; i < body->n_log; i++) {
        slice frame = slice_of_proto(body->log[i]);
        if (position == out->ledger.position) {
            TRY(status_wrap(contents_apply_frame(out, frame, DECODE_ON_LOAD, earlier), "frame %zu",
                            i));
            position = out->ledger.position;
        } else {
            SCOPED(arena_release) arena scratch = {0};
            StoredFrame *known = NULL;
            TRY(PROTO_UNPACK(&scratch, StoredFrame, PROTO_FROM_STORAGE, frame, &known));
            position += known->n_records;
        }
    }
    REQUIRE(out->ledger.position == log->reference->log->last, STORE_DAMAGED,
            "it does not lead to position %" PRIu64, log->reference->log->last);
    return OK;
}

/* The directory and the logs are read side by side, unless `earlier` has what they hold. */
static status replay_segments(segment_list logs, uint64_t last_position, const contents *earlier,
                              const segment_store *store, contents *out) {
    SCOPED(arena_release) arena scratch = {0};
    segment_list wanted = {0};
    bool has_new_base = earlier == NULL || earlier->base != out->base;
    if (has_new_base) {
        ARENA_PUSH(&scratch, wanted.items, wanted.count, out->base);
    }
    for (size_t i = 0; i < logs.count; i++) {
        if (has_new_base || logs.items[i]->reference->log->last > earlier->ledger.position) {
            ARENA_PUSH(&scratch, wanted.items, wanted.count, logs.items[i]);
        }
    }
    const StoredSegment **bodies = NULL;
    TRY(segments_read(wanted, store, &scratch, &bodies));
    if (has_new_base) {
        TRY(start_from_directory(bodies[0], earlier, out));
        out->events_after =
            earlier != NULL && earlier->events_after == UINT64_MAX
                ? UINT64_MAX
                : MAX(out->events_after, last_position - MIN(last_position, EVENTS_KEPT));
        TRY(contents_meet(out, earlier));
    } else {
        go_on_from(earlier, out);
    }
    for (size_t i = has_new_base; i < wanted.count; i++) {
        TRY(status_wrap(replay_log(wanted.items[i], bodies[i], earlier, out), "segment %s",
                        wanted.items[i]->reference->name));
    }
    return OK;
}

static bool spans_whole_log(const segment *base, segment_list logs, uint64_t last) {
    uint64_t position = base->reference->directory;
    for (size_t i = 0; i < logs.count; i++) {
        const StoredSpan *held = logs.items[i]->reference->log;
        /* The first may have been rolled while the directory was being folded. */
        bool straddles =
            i == 0 && 0 < held->first && held->first <= position && position < held->last;
        if (held->first != position + 1 && !straddles) {
            return false;
        }
        position = held->last;
    }
    return position == last;
}

static status restore_from_segments(const StoredCheckpoint *stored, const contents *earlier,
                                    const segment_store *store, contents *out) {
    SCOPED(arena_release) arena scratch = {0};
    TRY(add_segments(&out->segments, stored, earlier));
    segment_list bases = segments_of_kind(&scratch, out->segments, SEGMENT_OF(DIRECTORY));
    segment_list logs = segments_of_kind(&scratch, out->segments, SEGMENT_OF(LOG));
    segment_list keys = segments_of_kind(&scratch, out->segments, SEGMENT_OF(KEYS));
    REQUIRE(store != NULL && bases.count == 1 &&
                1 + logs.count + keys.count == stored->n_segments &&
                stored->n_entries + stored->n_versions + stored->n_requests == 0 &&
                spans_whole_log(bases.items[0], logs, stored->position),
            STORE_DAMAGED, "its segments do not make a whole");
    out->base = bases.items[0];
    TRY(replay_segments(logs, stored->position, earlier, store, out));
    REQUIRE(out->ledger.position > stored->position || out->ledger.history == stored->history,
            STORE_DAMAGED, "it was rolled back or replaced: its log segments tell another history");
    ledger_set_key_segments(&out->ledger, keys);
    return OK;
}

status contents_restore(slice checkpoint, const contents *earlier, const segment_store *store,
                        contents *out) {
    *out = (contents){0};
    SCOPED(arena_release) arena scratch = {0};
    StoredCheckpoint *stored = NULL;
    TRY(PROTO_UNPACK(&scratch, StoredCheckpoint, PROTO_FROM_STORAGE, checkpoint, &stored));
    REQUIRE(stored->position <= INT64_MAX, STORE_DAMAGED, "its position is out of range");
    if (stored->n_segments > 0) {
        TRY(restore_from_segments(stored, earlier, store, out));
    } else {
        out->events_after = stored->position;
        TRY(state_restore(stored, (segment_list){0}, NULL, &out->state));
    }
    TRY(ledger_restore(&out->ledger, stored));
    return contents_meet(out, earlier);
}
