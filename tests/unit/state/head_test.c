#include "lib/state/head.h"

#include "lib/proto/proto.h"
#include "tests/unit/iceberg/lists/fixture.h"

/* The head after a commit that moves the table, as a replica that only reads the log makes it. */
static const relation_head *moved(fixture *on, const relation_head *previous, const char *to) {
    arena *memory = on->memory;
    ApiTableUpdate *update = UPDATE(memory, SET_LOCATION, .set_location = to);
    table_plan plan;
    on->context.previous_file = previous->metadata_location;
    CHECK_OK(table_update(memory, on->table, &update, 1, &on->context, &plan));
    const relation *base = relation_make(memory, previous->metadata_location, on->table, false);
    on->table = plan.next;
    const char *file = relation_next_file(memory, to, NULL, base->metadata_location, (uuid){0});
    const relation_head *next = NULL;
    CHECK_OK(head_advance(previous, relation_store_delta(memory, base, plan.delta, file, (uuid){0}),
                          DECODE_ON_LOAD, &next));
    return arena_hold(memory, next);
}

TEST(a_load_that_is_overtaken_serves_the_heads_that_follow) {
    fixture *on = new_table(memory, 2);
    const relation *created = relation_make(memory, "/t/00000-a.metadata.json", on->table, false);
    const relation_head *first = NULL;
    CHECK_OK(head_advance(NULL, relation_store(memory, created, CODEC_STRUCTURAL), DECODE_ON_LOAD,
                          &first));
    const relation_head *second = moved(on, arena_hold(memory, first), "/second");
    const relation_head *third = moved(on, second, "/third");
    const relation *loaded = NULL;
    CHECK_OK(head_load(second, NULL, &loaded));
    CHECK(head_loaded(third) == NULL);

    const relation_head *fourth = moved(on, third, "/fourth");
    CHECK(head_loaded(fourth) != NULL);
    check_same_table(head_loaded(fourth)->metadata, on->table);
    CHECK_OK(head_load(first, NULL, &loaded));
    check_same_table(loaded->metadata, created->metadata);
}

TEST(a_table_stays_in_memory_over_a_fold_only_if_it_was_used) {
    StoredSegmentReference reference = STORED_SEGMENT_REFERENCE__INIT;
    reference.name = "00000000000000000001-0a1b2c3d-0000-4000-8000-000000000000";
    reference.content_case = SEGMENT_OF(DIRECTORY);
    SCOPED(shared_release) const segment *home = NULL;
    CHECK_OK(segment_new(&reference, &home));
    const relation *version =
        relation_make(memory, "/t/00000-a.metadata.json", new_table(memory, 2)->table, false);
    SCOPED(shared_release) const relation_head *changed = NULL;
    CHECK_OK(head_advance(NULL, relation_store(memory, version, CODEC_STRUCTURAL), DECODE_NOW,
                          &changed));
    const StoredRelationVersion *outline = head_outline(memory, changed);
    for (int is_used = 0; is_used <= 1; is_used++) {
        const relation_head *first = arena_hold(memory, head_at_rest(outline, home, changed));
        CHECK(arena_hold(memory, head_at_rest(outline, home, first)) == first);
        head_inherit(first, changed);
        CHECK(!is_used || head_loaded(first) != NULL);
        const relation_head *second = arena_hold(memory, head_at_rest(outline, home, first));
        head_inherit(second, first);
        CHECK_INT(head_loaded(second) != NULL, is_used);
    }
}
