/* `growler inspect`, which decodes whatever it is given: damage stops nothing. */
#include <stdlib.h>

#include "cli/inspect/print.h"
#include "lib/json/json.h"
#include "tests/fuzz/catalog.h"

enum { DEPTH_MAX = 32 };

/* Fields come in order, and each lies within the one that holds it. */
typedef struct {
    size_t ends[DEPTH_MAX]; /* Of the object, and of each field that is open. */
    size_t least_offset;
} nesting;

static void check_field(void *context, const field *next) {
    nesting *open = context;
    CHECK(next->depth + 1 < DEPTH_MAX && next->lead <= next->size);
    CHECK(next->offset >= open->least_offset);
    CHECK(next->offset + next->size <= open->ends[next->depth]);
    CHECK(next->value == NULL || text_is_valid(slice_of_text(next->value)));
    open->ends[next->depth + 1] = next->offset + next->size;
    open->least_offset = next->offset + next->lead;
}

static findings try_any(arena *memory, slice object) {
    nesting open = {.ends = {object.size}};
    findings found = decode_object(memory, object, MIB, (field_sink){check_field, &open});
    size_t total = 0;
    for (space_use use = 0; use < USE_COUNT; use++) {
        CHECK(found.space[use] <= object.size);
        total += found.space[use];
    }
    CHECK(total == object.size);

    char *printed = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&printed, &size);
    print_as_json(memory, object, out);
    fflush(out);
    json_t *parsed = json_loadb(printed, size, JSON_DECODE_INT_AS_REAL, NULL);
    CHECK(json_hold(memory, parsed) != NULL);
    print_as_text(memory, object, out);
    print_as_page(memory, object, "root", out);
    fclose(out);
    free(printed);
    return found;
}

static void try_object(arena *memory, slice object) {
    try_any(memory, object);
}

/* With sound checksums around any bytes: what passes here, protobuf-c must take too. */
static void try_checkpoint(arena *memory, slice body) {
    buffer object = {0};
    object_header header = {FORMAT_VERSION, FORMAT_VERSION, OBJECT_ROOT, .generation = 0};
    object_header_write(&object, &header, body);
    if (try_any(memory, arena_adopt(memory, &object)).damage_count == 0) {
        StoredCheckpoint *unpacked = NULL;
        CHECK(
            accepted(PROTO_UNPACK(memory, StoredCheckpoint, PROTO_FROM_STORAGE, body, &unpacked)));
    }
}

void fuzz_input(arena *memory, slice input) {
    static const fuzz_parser parsers[] = {{'o', try_object}, {'c', try_checkpoint}};
    fuzz_dispatch(memory, input, parsers, COUNT_OF(parsers));
}

void fuzz_make_seeds(arena *memory) {
    for (size_t i = 0; i < sample_root_count(); i++) {
        body_list bodies = {0};
        bodies_add_root(memory, sample_root_at(i)->bytes, &bodies);
        fuzz_seed_for('c', bodies.items[0]);
        fuzz_seed_for('o', sample_root_at(i)->bytes);
    }
    const shelf *segments = sample_root_at(sample_root_count() - 1)->segments;
    for (size_t i = 0; i < segments->count; i++) {
        fuzz_seed_for('o', segments->objects[i]);
    }
}
