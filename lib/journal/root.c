#include "lib/journal/root.h"

#include "lib/proto/proto.h"

/* Where every write uploads the whole root, a log is worth keeping only while it is about as cheap
 * to send as the checkpoint, or small. */
#define SWAPPED_LOG_BYTES_MIN (128 * KIB)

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

status root_open(slice object, const root *earlier, root *out) {
    *out = (root){0};
    framed head = {0};
    TRY(object_header_read(object, &out->header, &head));
    TRY(status_wrap(contents_restore(head.body, &out->contents), "checkpoint at offset %d",
                    OBJECT_HEADER_BYTES));
    if (uuid_equal(earlier->header.incarnation, out->header.incarnation)) {
        contents_inherit_events(&out->contents, &earlier->contents);
    }
    out->checkpoint_end = out->size = head.size;
    out->checksum = head.checksum;
    return OK;
}

static frame_place next_place(const root *current) {
    return (frame_place){current->header.generation, current->contents.state.position,
                         current->checksum};
}

static void count_frame(root *current, size_t size, uint64_t checksum) {
    current->size += size;
    current->checksum = checksum;
    current->frame_count++;
}

static status replay_frame(root *current, slice rest) {
    framed frame = {0};
    TRY(frame_read(rest, next_place(current), &frame));
    TRY(contents_apply_frame(&current->contents, frame.body));
    count_frame(current, frame.size, frame.checksum);
    return OK;
}

status root_extend(root *current, slice frames, bool may_be_torn) {
    size_t start = current->size;
    while (current->size - start < frames.size) {
        size_t offset = current->size;
        slice rest = slice_from(frames, offset - start);
        if (may_be_torn && frame_is_torn(rest, next_place(current))) {
            break;
        }
        TRY(status_wrap(replay_frame(current, rest), "frame at offset %zu", offset));
    }
    return OK;
}

/* Finds where the frames that a checkpoint doesn't cover begin. */
static status find_uncovered(const root *old, slice old_bytes, uint64_t checksum, size_t *offset) {
    for (*offset = old->checkpoint_end; *offset < old->size;) {
        framed frame = frame_reread(slice_from(old_bytes, *offset));
        *offset += frame.size;
        if (frame.checksum == checksum) {
            return OK;
        }
    }
    return FAIL(STALE_CHECKPOINT, "the root has been rewritten since this checkpoint was built");
}

status root_rewrite(const root *old, slice old_bytes, const checkpoint *folded, root *out,
                    buffer *out_bytes) {
    *out = (root){.header = old->header, .contents = contents_copy(&folded->decoded)};
    size_t offset = 0;
    TRY(find_uncovered(old, old_bytes, folded->last_frame_checksum, &offset));
    contents_inherit_events(&out->contents, &old->contents);
    out->header.generation++;
    out->checksum = object_header_write(out_bytes, &out->header, folded->bytes);
    out->checkpoint_end = out->size = out_bytes->size;
    while (offset < old->size) {
        framed frame = frame_reread(slice_from(old_bytes, offset));
        count_frame(out, frame.size, frame_write(out_bytes, next_place(out), frame.body));
        TRY(contents_apply_frame(&out->contents, frame.body));
        offset += frame.size;
    }
    const state *before = &old->contents.state;
    const state *after = &out->contents.state;
    REQUIRE(after->position == before->position &&
                after->entries.next_id == before->entries.next_id &&
                after->entries.by_id.count == before->entries.by_id.count,
            INVALID_ARGUMENT, "the checkpoint does not hold the state that it claims to");
    return OK;
}

void root_add_frame(root *current, const StoredFrame *frame, buffer *out_bytes) {
    SCOPED(arena_release) arena scratch = {0};
    slice body = proto_pack(&scratch, &frame->base);
    frame_place place = next_place(current);
    ledger_note_write(&current->contents.ledger, frame, place.position);
    place.position -= frame->n_records;
    count_frame(current, FRAME_HEADER_BYTES + body.size, frame_write(out_bytes, place, body));
}

bool root_wants_appends(const root *current) {
    return current->contents.state.settings.append_count_max > 0;
}

double root_log_fullness(const root *current, bool store_appends) {
    const catalog_settings *settings = &current->contents.state.settings;
    size_t size_max = (size_t)settings->append_size_max;
    /* The limit is soft: a checkpoint that passes it alone must not be rewritten for every commit.
     */
    size_t room =
        MAX(size_max - MIN(current->checkpoint_end, size_max), current->checkpoint_end / 4);
    double by_count = 0;
    if (store_appends && root_wants_appends(current)) {
        by_count = (double)current->frame_count / (double)settings->append_count_max;
    } else {
        room = MIN(room, MAX(current->checkpoint_end, SWAPPED_LOG_BYTES_MIN));
    }
    return MAX(by_count, (double)(current->size - current->checkpoint_end) / (double)room);
}
