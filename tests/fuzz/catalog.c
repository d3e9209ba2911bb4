#include "tests/fuzz/catalog.h"

#include "lib/state/dropped.h"

static status shelf_read(void *context, const char *name, UNUSED arena *memory, slice *out) {
    *out = shelf_get(context, name);
    REQUIRE(out->data != NULL, FILE_NOT_FOUND, "there is no segment %s", name);
    return OK;
}

static status shelf_create(void *context, const char *name, slice bytes) {
    shelf_put(context, name, bytes);
    return OK;
}

static status in_turn(size_t count, status (*work)(void *job, size_t index), void *job) {
    for (size_t i = 0; i < count; i++) {
        TRY(work(job, i));
    }
    return OK;
}

shelf *shelf_new(arena *memory) {
    shelf *self = ARENA_NEW(memory, shelf);
    *self = (shelf){{self, shelf_read, shelf_create, .each = in_turn}, .memory = memory};
    return self;
}

void shelf_put(shelf *self, const char *name, slice object) {
    size_t count = self->count;
    ARENA_PUSH(self->memory, self->names, count, arena_text(self->memory, name));
    ARENA_PUSH(self->memory, self->objects, self->count, arena_copy(self->memory, object));
}

slice shelf_get(const shelf *self, const char *name) {
    for (size_t i = 0; i < self->count; i++) {
        if (text_equal(self->names[i], name)) {
            return self->objects[i];
        }
    }
    return (slice){0};
}

bool bodies_unpack(arena *memory, slice input, body_list *out) {
    StoredSegment *list = NULL;
    *out = (body_list){0};
    if (accepted(PROTO_UNPACK(memory, StoredSegment, PROTO_FROM_STORAGE, input, &list))) {
        for (size_t i = 0; i < list->n_log; i++) {
            ARENA_PUSH(memory, out->items, out->count,
                       arena_copy(memory, slice_of_proto(list->log[i])));
        }
    }
    return out->count > 0;
}

slice bodies_pack(arena *memory, body_list bodies) {
    StoredSegment *list = PROTO_NEW(memory, StoredSegment);
    for (size_t i = 0; i < bodies.count; i++) {
        PROTO_PUSH(memory, list, log, proto_bytes(bodies.items[i]));
    }
    return proto_pack(memory, &list->base);
}

void bodies_add_root(arena *memory, slice object, body_list *bodies) {
    framed part;
    CHECK_OK(object_header_read(object, &(object_header){0}, &part));
    ARENA_PUSH(memory, bodies->items, bodies->count, part.body);
    while ((object = slice_from(object, part.size)).size > 0) {
        part = frame_reread(object);
        ARENA_PUSH(memory, bodies->items, bodies->count, part.body);
    }
}

bool accepted_from_storage(status result) {
    if (result.reason != REASON_STORE_DAMAGED && result.reason != REASON_UNSUPPORTED_FORMAT &&
        result.reason != REASON_FILE_NOT_FOUND) {
        CHECK_OK(result);
        return true;
    }
    return accepted(result);
}

/* Every entry and every table, as bytes to compare. */
static status spell_state(arena *memory, const state *current, const shelf *segments, slice *out) {
    SCOPED(buffer_release) buffer bytes = {0};
    proto_append(&bytes, &state_store_directory(memory, current)->base);
    for (tree_cursor at = tree_start(current->heads); tree_next(&at);) {
        const relation *version = NULL;
        TRY(head_read(memory, at.value, &segments->store, &version));
        if (version->metadata != NULL) {
            table_metadata_render(version->metadata, SNAPSHOTS_ALL, &bytes);
        }
    }
    *out = arena_adopt(memory, &bytes);
    return OK;
}

static void use_entries(arena *memory, const state *current) {
    for (tree_cursor at = tree_start(current->entries.by_id); tree_next(&at);) {
        const StoredEntry *entry = at.value;
        directory_path(memory, &current->entries, entry);
        if (entry->kind_case == STORED_ENTRY__KIND_DROPPED_TABLE) {
            dropped_path(memory, &current->entries, entry);
            dropped_duty_at(&current->settings, entry->dropped_table, NOW_MS);
            accepted_from_storage(
                dropped_version(memory, entry->dropped_table, &(const relation *){NULL}));
        }
    }
}

static status use_keys(arena *memory, const ledger *book, const shelf *segments) {
    segment_list keys = segments_of_kind(memory, book->key_segments, SEGMENT_OF(KEYS));
    remembered_list all = {0};
    TRY(segments_keep(keys, &segments->store));
    for (size_t i = 0; i < keys.count; i++) {
        key_segment_append_to(memory, keys.items[i], &all);
    }
    for (size_t i = 0; i < all.count; i++) {
        CHECK(ledger_recall(book, all.items[i].key, &(remembered_request){0}) !=
              RECALL_NEEDS_SEGMENTS);
    }
    return OK;
}

status compact_root(arena *memory, const root *opened, slice bytes, shelf *segments,
                    compaction_depth depth, root *out, slice *out_bytes) {
    compaction_order order = {&segments->store, true, NOW_MS, {{(uint8_t)segments->count}}, depth};
    slice prepared;
    SCOPED(checkpoint_release) checkpoint offer = {0};
    SCOPED(buffer_release) buffer rewritten = {0};
    TRY(compaction_prepare(opened, bytes, order, memory, &prepared));
    TRY(checkpoint_open(opened->checksum, prepared, &opened->contents, &segments->store, &offer));
    TRY(root_rewrite(opened, bytes, &offer, out, &rewritten));
    *out_bytes = arena_adopt(memory, &rewritten);
    return OK;
}

void use_root(arena *memory, const root *opened, slice bytes, shelf *segments) {
    use_entries(memory, &opened->contents.state);
    compaction_is_due(opened, true, 1, NOW_MS);
    slice before = {0};
    if (!accepted_from_storage(spell_state(memory, &opened->contents.state, segments, &before)) ||
        !accepted_from_storage(use_keys(memory, &opened->contents.ledger, segments))) {
        return;
    }
    SCOPED(root_release) root next = {0};
    SCOPED(root_release) root reread = {0};
    SCOPED(status_release)
    status compacted = compact_root(memory, opened, bytes, segments,
                                    bytes.size % (COMPACT_AS_COPY + 1), &next, &bytes);
    /* It may refuse what only damage can bring about, since that installs nothing. */
    if (!failed(compacted)) {
        slice after = {0};
        CHECK_OK(root_open(bytes, &(root){0}, &segments->store, false, &reread));
        CHECK_OK(spell_state(memory, &reread.contents.state, segments, &after));
        CHECK(slice_equal(after, before));
    }
}

static slice frame_bodies(arena *memory, const object_header *header, body_list bodies) {
    buffer bytes = {0};
    frame_place place = {header->generation, 0,
                         object_header_write(&bytes, header, bodies.items[0])};
    StoredCheckpoint *first = NULL;
    if (accepted(
            PROTO_UNPACK(memory, StoredCheckpoint, PROTO_FROM_STORAGE, bodies.items[0], &first))) {
        place.position = first->position;
    }
    for (size_t i = 1; i < bodies.count; i++) {
        StoredFrame *frame = NULL;
        place.predecessor = frame_write(&bytes, place, bodies.items[i]);
        if (accepted(
                PROTO_UNPACK(memory, StoredFrame, PROTO_FROM_STORAGE, bodies.items[i], &frame))) {
            place.position += frame->n_records;
        }
    }
    return arena_adopt(memory, &bytes);
}

void try_bodies(arena *memory, size_t sample_index, body_list bodies, shelf *segments) {
    slice bytes = frame_bodies(memory, &sample_root_at(sample_index)->opened.header, bodies);
    SCOPED(root_release) root opened = {0};
    SCOPED(root_release) root followed = {0};
    if (accepted_from_storage(root_open(bytes, &(root){0}, &segments->store, false, &opened))) {
        CHECK_INT(opened.size, bytes.size);
        use_root(memory, &opened, bytes, segments);
    }
    /* Opened anew, since a reader leaves what it loads in the root that it goes on from. */
    const sample_root *before = sample_root_at(sample_index + sample_root_count() - 1);
    SCOPED(root_release) root earlier = {0};
    CHECK_OK(root_open(before->bytes, &(root){0}, &before->segments->store, false, &earlier));
    if (accepted_from_storage(root_open(bytes, &earlier, &segments->store, false, &followed))) {
        use_entries(memory, &followed.contents.state);
        accepted_from_storage(spell_state(memory, &followed.contents.state, segments, &(slice){0}));
    }
}
