/* Segments of every kind: as they are stored, and with sound checksums around any bodies.
 *
 * A framed input is the bodies of segments, and then that of a checkpoint. In it, a reference has
 * the index of its segment's body in place of the checksum. */
#include "tests/fuzz/catalog.h"

static const sample_root *last_sample(void) {
    return sample_root_at(sample_root_count() - 1);
}

static void try_object(arena *memory, slice object) {
    for (tree_cursor at = tree_start(last_sample()->opened.contents.segments); tree_next(&at);) {
        const segment *each = at.value;
        bool is_sound =
            slice_equal(object, shelf_get(last_sample()->segments, each->reference->name));
        CHECK(accepted_from_storage(segment_decode(each, object, memory,
                                                   &(const StoredSegment *){NULL})) == is_sound);
    }
}

/* Stores the segments that a checkpoint names, and completes its references. */
static void shelve(arena *memory, StoredCheckpoint *naming, body_list bodies, bool is_root,
                   shelf *into) {
    enum { REFERENCES_MAX = 8 };
    for (size_t i = 0; i < MIN(naming->n_segments, REFERENCES_MAX); i++) {
        StoredSegmentReference *reference = naming->segments[i];
        slice body = bodies.items[reference->checksum % bodies.count];
        StoredSegment *inner = NULL;
        if (is_root &&
            accepted(PROTO_UNPACK(memory, StoredSegment, PROTO_FROM_STORAGE, body, &inner)) &&
            inner->directory != NULL) {
            shelve(memory, inner->directory, bodies, false, into);
            body = proto_pack(memory, &inner->base);
        }
        object_header header = last_sample()->opened.header;
        header.kind = OBJECT_SEGMENT;
        SCOPED(buffer_release) buffer object = {0};
        reference->checksum = object_header_write(&object, &header, body);
        reference->size = object.size;
        shelf_put(into, reference->name, buffer_slice(&object));
    }
}

/* A checkpoint's history is one more checksum, over the frames in its log segments. */
static void mend_history(arena *memory, StoredCheckpoint *naming, const shelf *segments) {
    ledger book = {0};
    for (size_t i = 0; i < naming->n_segments; i++) {
        slice object = shelf_get(segments, naming->segments[i]->name);
        StoredSegment *body = NULL;
        if (object.data == NULL ||
            !accepted(PROTO_UNPACK(memory, StoredSegment, PROTO_FROM_STORAGE,
                                   slice_from(object, OBJECT_HEADER_BYTES), &body))) {
            continue;
        }
        book.history = body->directory != NULL ? body->directory->history : book.history;
        for (size_t j = 0; j < body->n_log; j++) {
            ledger_note_frame(&book, PROTO_NEW(memory, StoredFrame), slice_of_proto(body->log[j]));
        }
    }
    naming->history = book.history;
    ledger_release(&book);
}

/* The first byte chooses the root's header. */
static void try_framed(arena *memory, slice input) {
    body_list bodies;
    StoredCheckpoint *naming = NULL;
    if (input.size > 0 && bodies_unpack(memory, slice_from(input, 1), &bodies) &&
        accepted(PROTO_UNPACK(memory, StoredCheckpoint, PROTO_FROM_STORAGE,
                              bodies.items[bodies.count - 1], &naming))) {
        shelf *segments = shelf_new(memory);
        shelve(memory, naming, bodies, true, segments);
        mend_history(memory, naming, segments);
        slice checkpoint_body = proto_pack(memory, &naming->base);
        try_bodies(memory, input.data[0], (body_list){&checkpoint_body, 1}, segments);
    }
}

void fuzz_input(arena *memory, slice input) {
    static const fuzz_parser parsers[] = {{'o', try_object}, {'f', try_framed}};
    fuzz_dispatch(memory, input, parsers, COUNT_OF(parsers));
}

/* The reverse of shelve. */
static void unshelve(arena *memory, StoredCheckpoint *naming, const shelf *from,
                     body_list *bodies) {
    for (size_t i = 0; i < naming->n_segments; i++) {
        StoredSegmentReference *reference = naming->segments[i];
        StoredSegment *inner = NULL;
        CHECK_OK(PROTO_UNPACK(memory, StoredSegment, PROTO_FROM_STORAGE,
                              slice_from(shelf_get(from, reference->name), OBJECT_HEADER_BYTES),
                              &inner));
        if (inner->directory != NULL) {
            unshelve(memory, inner->directory, from, bodies);
        }
        reference->checksum = bodies->count;
        reference->size = 0;
        ARENA_PUSH(memory, bodies->items, bodies->count, proto_pack(memory, &inner->base));
    }
}

void fuzz_make_seeds(arena *memory) {
    for (size_t i = 0; i < sample_root_count(); i++) {
        const sample_root *sample = sample_root_at(i);
        if (sample->opened.contents.segments.count == 0 || sample->opened.frame_count > 0) {
            continue;
        }
        StoredCheckpoint *naming = NULL;
        body_list bodies = {0};
        CHECK_OK(PROTO_UNPACK(memory, StoredCheckpoint, PROTO_FROM_STORAGE,
                              slice_from(sample->bytes, OBJECT_HEADER_BYTES), &naming));
        unshelve(memory, naming, sample->segments, &bodies);
        ARENA_PUSH(memory, bodies.items, bodies.count, proto_pack(memory, &naming->base));
        fuzz_seed_of_sample('f', i, bodies_pack(memory, bodies));
    }
    for (size_t i = 0; i < last_sample()->segments->count; i++) {
        fuzz_seed_for('o', last_sample()->segments->objects[i]);
    }
}
