/* Roots and registries: as they are stored, and with sound checksums around any bodies. */
#include "tests/fuzz/catalog.h"

/* No fuzzer forges a checksum, so whatever opens is the start of a sample. */
static void try_object(UNUSED arena *memory, slice object) {
    const shelf *segments = sample_root_at(sample_root_count() - 1)->segments;
    for (int may_be_torn = 0; may_be_torn <= 1; may_be_torn++) {
        SCOPED(root_release) root opened = {0};
        if (accepted_from_storage(
                root_open(object, &(root){0}, &segments->store, may_be_torn, &opened))) {
            bool is_known = false;
            for (size_t i = 0; i < sample_root_count(); i++) {
                is_known |=
                    slice_starts_with(sample_root_at(i)->bytes, slice_part(object, 0, opened.size));
            }
            CHECK(is_known && (may_be_torn || opened.size == object.size));
        }
    }
}

/* The first byte chooses the header. */
static void try_framed(arena *memory, slice input) {
    body_list bodies;
    if (input.size > 0 && bodies_unpack(memory, slice_from(input, 1), &bodies)) {
        const shelf *known = sample_root_at(input.data[0])->segments;
        shelf *segments = shelf_new(memory);
        for (size_t i = 0; i < known->count; i++) {
            shelf_put(segments, known->names[i], known->objects[i]);
        }
        try_bodies(memory, input.data[0], bodies, segments);
    }
}

void fuzz_input(arena *memory, slice input) {
    static const fuzz_parser parsers[] = {{'o', try_object}, {'f', try_framed}};
    fuzz_dispatch(memory, input, parsers, COUNT_OF(parsers));
}

void fuzz_make_seeds(arena *memory) {
    for (size_t i = 0; i < sample_root_count(); i++) {
        body_list bodies = {0};
        bodies_add_root(memory, sample_root_at(i)->bytes, &bodies);
        fuzz_seed_of_sample('f', i, bodies_pack(memory, bodies));
        fuzz_seed_for('o', sample_root_at(i)->bytes);
    }
}
