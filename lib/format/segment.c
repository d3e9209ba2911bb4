#include "lib/format/segment.h"

#include <stdlib.h>

#include "lib/proto/proto.h"

enum { GENERATION_DIGITS = 20, QUEUED_MAX = 16 };

/* A shared block. */
typedef struct kept_body {
    arena memory;
    const StoredSegment *body;
} kept_body;

typedef struct queued_segment {
    const char *name;
    slice bytes;
} queued_segment;

static void kept_body_destroy(void *block) {
    arena_release(&((kept_body *)block)->memory);
}

static void segment_destroy(void *block) {
    segment *self = block;
    shared_release(self->reference);
    shared_release(atomic_load(&self->kept));
}

bool segment_generation(const char *name, uint64_t *out) {
    if (strspn(name, "0123456789") != GENERATION_DIGITS || name[GENERATION_DIGITS] != '-' ||
        !uuid_parse(name + GENERATION_DIGITS + 1, &(uuid){0})) {
        return false;
    }
    *out = strtoull(name, NULL, 10);
    return true;
}

uint64_t segment_built_from(const segment *named) {
    return strtoull(named->reference->name, NULL, 10);
}

static const StoredSpan *span_of(const StoredSegmentReference *reference) {
    return reference->content_case == SEGMENT_OF(TABLES) ? reference->tables
           : reference->content_case == SEGMENT_OF(LOG)  ? reference->log
           : reference->content_case == SEGMENT_OF(KEYS) ? reference->keys
                                                         : NULL;
}

status segment_new(const StoredSegmentReference *reference, const segment **out) {
    const StoredSpan *span = span_of(reference);
    REQUIRE(segment_generation(reference->name, &(uint64_t){0}), STORE_DAMAGED,
            "`%s` is not the name of a segment", reference->name);
    REQUIRE(
        span == NULL
            ? reference->content_case == SEGMENT_OF(DIRECTORY)
            : span->first <= span->last && span->last <= INT64_MAX &&
                  (reference->content_case != SEGMENT_OF(KEYS) || reference->keys_made_ms != NULL),
        STORE_DAMAGED, "the reference to segment %s does not say what it holds", reference->name);
    segment *made = shared_new(sizeof *made, segment_destroy);
    made->reference = PROTO_SHARE(reference);
    *out = made;
    return OK;
}

static int by_span(const void *left, const void *right) {
    const StoredSpan *first = span_of((*(const segment *const *)left)->reference);
    const StoredSpan *second = span_of((*(const segment *const *)right)->reference);
    return first == NULL || second == NULL
               ? 0
               : (first->first > second->first) - (first->first < second->first);
}

segment_list segments_of_kind(arena *memory, tree all, segment_kind kind) {
    segment_list found = {0};
    for (tree_cursor at = tree_start(all); tree_next(&at);) {
        const segment *each = at.value;
        if (each->reference->content_case == kind) {
            ARENA_PUSH(memory, found.items, found.count, each);
        }
    }
    if (found.count > 1) {
        qsort(found.items, found.count, sizeof(const segment *), by_span);
    }
    return found;
}

uint64_t segments_size(segment_list some) {
    uint64_t size = 0;
    for (size_t i = 0; i < some.count; i++) {
        size += some.items[i]->reference->size;
    }
    return size;
}

/* Tables and keys are found by bisection. */
static bool tables_are_sound(const StoredSegment *body) {
    for (size_t i = 1; i < body->n_tables; i++) {
        if (body->tables[i - 1]->entry_id >= body->tables[i]->entry_id) {
            return false;
        }
    }
    return body->n_tables > 0;
}

static bool keys_are_sound(const StoredKeyColumns *columns) {
    size_t count = columns->n_positions;
    bool sound = columns->keys.len == count * REQUEST_KEY_BYTES &&
                 columns->n_fingerprints == count && columns->n_refusal_numbers == count;
    for (size_t i = 0; sound && i < count; i++) {
        const uint8_t *key = columns->keys.data + i * REQUEST_KEY_BYTES;
        sound = columns->refusal_numbers[i] <= columns->n_refusals &&
                (i == 0 || memcmp(key - REQUEST_KEY_BYTES, key, REQUEST_KEY_BYTES) < 0);
    }
    return sound && count > 0;
}

static bool is_sound(segment_kind kind, const StoredSegment *body) {
    int filled =
        (body->directory != NULL) + (body->n_tables > 0) + (body->n_log > 0) + (body->keys != NULL);
    return filled == 1 &&
           (kind == SEGMENT_OF(DIRECTORY) ? body->directory != NULL
            : kind == SEGMENT_OF(TABLES)  ? tables_are_sound(body)
            : kind == SEGMENT_OF(LOG)     ? body->n_log > 0
                                          : body->keys != NULL && keys_are_sound(body->keys));
}

static status decode(const StoredSegmentReference *reference, slice object, arena *memory,
                     const StoredSegment **out) {
    object_header header;
    framed head;
    TRY(object_header_read(object, &header, &head));
    REQUIRE(header.kind == OBJECT_SEGMENT && head.checksum == reference->checksum, STORE_DAMAGED,
            "header at offset 0: it is not the object that the root names");
    REQUIRE(object.size == head.size && head.size == reference->size, STORE_DAMAGED,
            "it is %zu bytes long, not %" PRIu64, object.size, reference->size);
    StoredSegment *body = NULL;
    TRY(PROTO_UNPACK(memory, StoredSegment, PROTO_FROM_STORAGE, head.body, &body));
    REQUIRE(is_sound(reference->content_case, body), STORE_DAMAGED,
            "it does not hold what the root says");
    *out = body;
    return OK;
}

status segment_decode(const segment *wanted, slice object, arena *memory,
                      const StoredSegment **out) {
    return status_wrap(decode(wanted->reference, object, memory, out), "segment %s",
                       wanted->reference->name);
}

const StoredSegment *segment_kept(const segment *wanted) {
    const kept_body *kept = atomic_load(&wanted->kept);
    return kept == NULL ? NULL : kept->body;
}

status segment_read(const segment *wanted, const segment_store *store, arena *memory,
                    const StoredSegment **out) {
    *out = segment_kept(wanted);
    if (*out != NULL) {
        return OK;
    }
    SCOPED(arena_release) arena scratch = {0};
    slice object;
    TRY(store->read(store->context, wanted->reference->name, &scratch, &object));
    return segment_decode(wanted, object, memory, out);
}

typedef struct {
    segment_list wanted;
    const segment_store *store;
    kept_body **bodies;
} fetch;

static status read_one(void *context, size_t index) {
    const fetch *job = context;
    kept_body *into = job->bodies[index];
    return segment_read(job->wanted.items[index], job->store, &into->memory, &into->body);
}

static status read_all(fetch *job, arena *memory) {
    job->bodies = ARENA_ARRAY(memory, kept_body *, job->wanted.count);
    for (size_t i = 0; i < job->wanted.count; i++) {
        job->bodies[i] = arena_hold(memory, shared_new(sizeof(kept_body), kept_body_destroy));
    }
    return job->wanted.count == 0 ? OK : job->store->each(job->wanted.count, read_one, job);
}

status segments_read(segment_list wanted, const segment_store *store, arena *memory,
                     const StoredSegment ***out) {
    fetch job = {.wanted = wanted, .store = store};
    TRY(read_all(&job, memory));
    *out = ARENA_ARRAY(memory, const StoredSegment *, wanted.count);
    for (size_t i = 0; i < wanted.count; i++) {
        (*out)[i] = job.bodies[i]->body;
    }
    return OK;
}

status segments_keep(segment_list wanted, const segment_store *store) {
    SCOPED(arena_release) arena scratch = {0};
    fetch job = {.store = store};
    for (size_t i = 0; i < wanted.count; i++) {
        if (segment_kept(wanted.items[i]) == NULL) {
            ARENA_PUSH(&scratch, job.wanted.items, job.wanted.count, wanted.items[i]);
        }
    }
    TRY(read_all(&job, &scratch));
    for (size_t i = 0; i < job.wanted.count; i++) {
        /* Another thread may have read it meanwhile. */
        const kept_body *none = NULL;
        if (atomic_compare_exchange_strong(&((segment *)job.wanted.items[i])->kept, &none,
                                           job.bodies[i])) {
            shared_retain(job.bodies[i]);
        }
    }
    return OK;
}

status segment_write(segment_writer *writer, const StoredSegment *body,
                     StoredSegmentReference *reference) {
    SCOPED(arena_release) arena scratch = {0};
    object_header header = writer->header;
    header.kind = OBJECT_SEGMENT;
    buffer bytes = {0};
    reference->checksum = object_header_write(&bytes, &header, proto_pack(&scratch, &body->base));
    reference->size = bytes.size;
    writer->count++;
    reference->name =
        arena_printf(writer->memory, "%0*" PRIu64 "-%s", GENERATION_DIGITS, header.generation,
                     uuid_format(uuid_derive(writer->seed, TREE_KEY(writer->count))).text);
    queued_segment queued = {reference->name, arena_adopt(&writer->queue_memory, &bytes)};
    ARENA_PUSH(&writer->queue_memory, writer->queued, writer->queued_count, queued);
    return writer->queued_count < QUEUED_MAX ? OK : segment_writer_flush(writer);
}

static status create_one(void *context, size_t index) {
    const segment_writer *writer = context;
    return writer->store->create(writer->store->context, writer->queued[index].name,
                                 writer->queued[index].bytes);
}

status segment_writer_flush(segment_writer *writer) {
    status result = writer->store->each(writer->queued_count, create_one, writer);
    segment_writer_release(writer);
    return result;
}

void segment_writer_release(segment_writer *writer) {
    arena_release(&writer->queue_memory);
    writer->queued = NULL;
    writer->queued_count = 0;
}
