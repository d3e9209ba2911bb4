#include "lib/journal/root.h"

#include "lib/proto/proto.h"

/* Where every write uploads the whole root, a log is worth keeping only while it is about as cheap
 * to send as the checkpoint, or small. */
#define SWAPPED_LOG_BYTES_MIN (128 * KIB)
#define SWAPPED_ROOT_BYTES_DEFAULT (256 * KIB)
#define APPENDED_ROOT_BYTES_DEFAULT (16 * MIB)

root root_copy(const root *original) {
    root copy = *original;
    copy.contents = contents_copy(&original->contents);
    return copy;
}

void root_release(root *current) {
    contents_release(&current->contents);
    *current = (root){0};
}

slice root_create(arena *memory, object_kind kind, uuid owner, uuid incarnation,
                  const StoredEntry *first_entry) {
    StoredCheckpoint *first = PROTO_NEW(memory, StoredCheckpoint);
    if (first_entry != NULL) {
        PROTO_PUSH(memory, first, entries, (StoredEntry *)first_entry);
    }
    first->next_entry_id = first->n_entries + 1;
    object_header header = {FORMAT_VERSION, FORMAT_VERSION, kind, owner, incarnation, 0};
    buffer bytes = {0};
    object_header_write(&bytes, &header, proto_pack(memory, &first->base));
    return arena_adopt(memory, &bytes);
}

static frame_place next_place(const root *current) {
    return (frame_place){current->header.generation, current->contents.ledger.position,
                         current->checksum};
}

static void count_frame(root *current, size_t size, uint64_t checksum) {
    current->size += size;
    current->checksum = checksum;
    current->frame_count++;
}

static status replay_frame(root *current, slice rest, const contents *earlier) {
    framed frame = {0};
    TRY(frame_read(rest, next_place(current), &frame));
    TRY(contents_apply_frame(&current->contents, frame.body, DECODE_NOW, earlier));
    count_frame(current, frame.size, frame.checksum);
    return OK;
}

static status replay_frames(root *current, slice frames, bool may_be_torn,
                            const contents *earlier) {
    size_t start = current->size;
    while (current->size - start < frames.size) {
        size_t offset = current->size;
        slice rest = slice_from(frames, offset - start);
        if (may_be_torn && frame_is_torn(rest, next_place(current))) {
            break;
        }
        TRY(status_wrap(replay_frame(current, rest, earlier), "frame at offset %zu", offset));
    }
    return OK;
}

status root_extend(root *current, slice frames, bool may_be_torn) {
    return replay_frames(current, frames, may_be_torn, NULL);
}

status root_open(slice object, const root *earlier, const segment_store *store, bool may_be_torn,
                 root *out) {
    *out = (root){0};
    framed head = {0};
    TRY(object_header_read(object, &out->header, &head));
    out->checkpoint_end = out->size = head.size;
    out->header_checksum = out->checksum = head.checksum;
    bool is_successor = earlier->size > 0 && uuid_equal(earlier->header.owner, out->header.owner) &&
                        uuid_equal(earlier->header.incarnation, out->header.incarnation) &&
                        earlier->header.generation < out->header.generation;
    const contents *known = is_successor ? &earlier->contents : NULL;
    TRY(status_wrap(contents_restore(head.body, known, store, &out->contents),
                    "checkpoint at offset %d", OBJECT_HEADER_BYTES));
    TRY(replay_frames(out, slice_from(object, head.size), may_be_torn, known));
    REQUIRE(known == NULL || out->contents.ledger.position >= known->state.position, STORE_DAMAGED,
            "it was rolled back or replaced: it ends at position %" PRIu64 ", before %" PRIu64,
            out->contents.ledger.position, known->state.position);
    REQUIRE(known == NULL || ledger_continues(&out->contents.ledger, &known->ledger), STORE_DAMAGED,
            "it was rolled back or replaced: it lacks a commit that this process has read");
    return OK;
}

status checkpoint_open(uint64_t last_frame_checksum, slice bytes, const contents *known,
                       const segment_store *store, checkpoint *out) {
    *out = (checkpoint){.last_frame_checksum = last_frame_checksum, .bytes = bytes};
    status result = contents_restore(bytes, known, store, &out->decoded);
    /* It gets the events of the root that it is installed on, so it need not make its own. */
    out->decoded.events_after = UINT64_MAX;
    if (result.reason == REASON_STORE_DAMAGED || result.reason == REASON_UNSUPPORTED_FORMAT) {
        return status_as(REASON_INVALID_ARGUMENT,
                         status_wrap(result, "the checkpoint is unusable"));
    }
    return result.reason == REASON_FILE_NOT_FOUND ? status_as(REASON_STALE_CHECKPOINT, result)
                                                  : result;
}

void checkpoint_release(checkpoint *folded) {
    contents_release(&folded->decoded);
}

/* Finds where the frames that a checkpoint doesn't cover begin. */
static status find_uncovered(const root *old, slice old_bytes, uint64_t checksum, size_t *offset) {
    *offset = old->checkpoint_end;
    for (uint64_t last = old->header_checksum; last != checksum;) {
        REQUIRE(*offset < old->size, STALE_CHECKPOINT,
                "the root has been rewritten since this checkpoint was built");
        framed frame = frame_reread(slice_from(old_bytes, *offset));
        *offset += frame.size;
        last = frame.checksum;
    }
    return OK;
}

uint64_t root_first_open_generation(const root *current) {
    const segment *base = current->contents.base;
    return base == NULL ? current->header.generation : segment_built_from(base) + 1;
}

/* Invariant 8: any other segment may have been collected. */
static status check_segments(const root *old, const contents *folded) {
    for (tree_cursor at = tree_start(folded->segments); tree_next(&at);) {
        uint64_t generation = segment_built_from(at.value);
        const char *name = ((const segment *)at.value)->reference->name;
        REQUIRE(generation <= old->header.generation, INVALID_ARGUMENT,
                "segment %s was built from a later generation", name);
        REQUIRE(generation >= root_first_open_generation(old) ||
                    tree_get(old->contents.segments, at.key) != NULL,
                STALE_CHECKPOINT, "the root has let segment %s go", name);
    }
    return OK;
}

status root_rewrite(const root *old, slice old_bytes, const checkpoint *folded, root *out,
                    buffer *out_bytes) {
    *out = (root){.header = old->header, .contents = contents_copy(&folded->decoded)};
    size_t offset = 0;
    TRY(find_uncovered(old, old_bytes, folded->last_frame_checksum, &offset));
    TRY(check_segments(old, &folded->decoded));
    contents_catch_up(&out->contents, &old->contents);
    TRY(contents_meet(&out->contents, &old->contents));
    out->header.generation++;
    out->header_checksum = out->checksum =
        object_header_write(out_bytes, &out->header, folded->bytes);
    out->checkpoint_end = out->size = out_bytes->size;
    while (offset < old->size) {
        framed frame = frame_reread(slice_from(old_bytes, offset));
        count_frame(out, frame.size, frame_write(out_bytes, next_place(out), frame.body));
        TRY(contents_apply_frame(&out->contents, frame.body, DECODE_NOW, &old->contents));
        offset += frame.size;
    }
    const state *before = &old->contents.state;
    const state *after = &out->contents.state;
    REQUIRE(out->contents.ledger.position == before->position &&
                after->position == before->position &&
                after->entries.next_id == before->entries.next_id &&
                after->entries.by_id.count == before->entries.by_id.count,
            INVALID_ARGUMENT, "the checkpoint does not hold the state that it claims to");
    return OK;
}

void root_add_frame(root *current, const StoredFrame *frame, slice body, buffer *out_bytes) {
    frame_place place = next_place(current);
    ledger_note_frame(&current->contents.ledger, frame, body);
    count_frame(current, FRAME_HEADER_BYTES + body.size, frame_write(out_bytes, place, body));
}

bool root_wants_appends(const root *current) {
    return current->contents.state.settings.append_count_max > 0;
}

size_t root_bytes_max(const root *current, bool store_appends) {
    const catalog_settings *settings = &current->contents.state.settings;
    if (current->header.kind == OBJECT_REGISTRY) {
        return SIZE_MAX;
    }
    if (settings->root_bytes_max > 0) {
        return (size_t)settings->root_bytes_max;
    }
    return store_appends && root_wants_appends(current)
               ? MAX(APPENDED_ROOT_BYTES_DEFAULT, (size_t)settings->append_size_max)
               : SWAPPED_ROOT_BYTES_DEFAULT;
}

bool root_folds_in_place(const root *current, bool store_appends) {
    return current->contents.segments.count == 0 &&
           current->checkpoint_end <= root_bytes_max(current, store_appends) / 2;
}

log_limits root_log_limits(const root *current, bool store_appends) {
    const catalog_settings *settings = &current->contents.state.settings;
    size_t size_max = (size_t)settings->append_size_max;
    /* The limit is soft: a checkpoint that passes it alone must not be rewritten for every commit.
     */
    size_t room =
        MAX(size_max - MIN(current->checkpoint_end, size_max), current->checkpoint_end / 4);
    size_t root_max = root_bytes_max(current, store_appends);
    room = MIN(room, MAX(root_max - MIN(current->checkpoint_end, root_max), root_max / 4));
    return store_appends && root_wants_appends(current)
               ? (log_limits){room, (size_t)settings->append_count_max}
               : (log_limits){MIN(room, MAX(current->checkpoint_end, SWAPPED_LOG_BYTES_MIN)), 0};
}

double root_log_fullness(const root *current, bool store_appends) {
    if (current->checkpoint_end > root_bytes_max(current, store_appends) &&
        current->contents.segments.count == 0) {
        return 1;
    }
    log_limits most = root_log_limits(current, store_appends);
    double by_count = most.frames == 0 ? 0 : (double)current->frame_count / (double)most.frames;
    return MAX(by_count, (double)(current->size - current->checkpoint_end) / (double)most.bytes);
}

status root_explain_missing(const root *later, segment_list wanted, status cause) {
    for (size_t i = 0; i < wanted.count; i++) {
        if (tree_get(later->contents.segments, slice_of_text(wanted.items[i]->reference->name)) ==
            NULL) {
            return status_as(REASON_CONTENDED, cause);
        }
    }
    return status_as(REASON_STORE_DAMAGED, status_wrap(cause, "the root names a missing segment"));
}
