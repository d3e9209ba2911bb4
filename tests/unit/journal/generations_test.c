/* What can go wrong between one generation of a root and the next. */
#include "lib/journal/collection.h"
#include "lib/journal/compaction.h"
#include "lib/proto/proto.h"
#include "tests/unit/journal/rig.h"

static const properties defaults = {0};

static rig *compacting_at_once(arena *memory, bool appends) {
    return rig_new(memory, appends,
                   PROPERTIES(memory, {"fileio.catalog.max.append.count", appends ? "1" : "0"},
                              {"fileio.catalog.max.append.size", "1"}));
}

/* A field that the checkpoint's own overrides makes it as long as the root is now. */
static void compact_to_same_length(rig *world) {
    const root *seen = rig_root(world);
    slice folded = rig_fold(world, seen);
    SCOPED(buffer_release) buffer body = {0};
    buffer_append_byte(&body, 0x08);
    size_t spare = world->bytes.size - OBJECT_HEADER_BYTES - folded.size;
    if (spare % 2 == 1) {
        buffer_append_byte(&body, 0x80);
    }
    for (buffer_append_byte(&body, 0); body.size < spare; buffer_append_byte(&body, 0)) {
        buffer_append_byte(&body, 0x08);
    }
    buffer_append(&body, folded);
    object_header header = seen->header;
    header.generation++;
    buffer bytes = {0};
    object_header_write(&bytes, &header, buffer_slice(&body));
    CHECK_INT(bytes.size, world->bytes.size);
    rig_overwrite(world, arena_adopt(world->memory, &bytes));
}

TEST(a_compaction_that_ends_at_the_same_length_is_noticed) {
    rig *world = rig_new(memory, true, defaults);
    protocol *writer = replica_new(world, 1);
    CHECK_OK(create_now(world, writer, "a", NULL));
    CHECK_OK(create_now(world, writer, "b", NULL));
    const journal_request *request = submit_create(world, writer, "c", NULL);
    write_request append = replica_run_to_write(world, writer);
    compact_to_same_length(world);
    protocol_write_done(writer, world->now, rig_write(world, append));
    replica_run(world, writer);
    CHECK_OK(result_of(request));
    CHECK(rig_root(world)->header.generation == 1 && rig_root(world)->frame_count == 1);
    CHECK(rig_has(world, "a") && rig_has(world, "c"));
}

TEST(a_compaction_that_loses_a_race_is_built_again_on_the_winners_commit) {
    for (int appends = 0; appends < 2; appends++) {
        rig *world = compacting_at_once(memory, appends);
        protocol *slow = replica_new(world, 1);
        CHECK_OK(create_now(world, slow, "first", NULL));
        const journal_request *request = submit_create(world, slow, "loser", NULL);
        write_request compaction = replica_run_to_write(world, slow);
        CHECK_OK(create_now(world, replica_new(world, 2), "winner", NULL));
        protocol_write_done(slow, world->now, rig_write(world, compaction));
        replica_run(world, slow);
        CHECK_OK(result_of(request));
        CHECK_INT(rig_root(world)->header.generation, 2);
        CHECK(rig_has(world, "first") && rig_has(world, "winner") && rig_has(world, "loser"));
    }
}

TEST(ids_run_on_through_the_log_and_a_name_is_given_once) {
    rig *world = rig_new(memory, true, defaults);
    for (uint64_t writer = 1; writer <= 3; writer++) {
        const char *name = arena_printf(memory, "n%" PRIu64, writer);
        CHECK_OK(create_now(world, replica_new(world, writer), name, NULL));
        CHECK_FAILS(create_now(world, replica_new(world, 10 + writer), name, NULL), ALREADY_EXISTS,
                    name);
        const directory *entries = &rig_root(world)->contents.state.entries;
        CHECK_INT(directory_find(entries, CATALOG_ENTRY_ID, GROUP_NAMESPACES, name)->id,
                  1 + writer);
    }
}

TEST(a_replica_reads_only_the_tail_that_it_lacks) {
    rig *world = rig_new(memory, true, defaults);
    protocol *replica = replica_new(world, 1);
    CHECK_OK(create_now(world, replica, "a", NULL));
    size_t known = world->bytes.size;
    CHECK_OK(create_now(world, replica_new(world, 2), "b", NULL));
    const journal_request *request = submit_read(world, replica);
    protocol_work work = replica_next(world, replica);
    CHECK_INT(work.read.offset, known);
    replica_do(world, replica, work);
    CHECK(request->done && request->state.position == 2);
}

TEST(invariant_7_an_older_version_that_has_been_written_on_is_refused) {
    rig *world = compacting_at_once(memory, true);
    protocol *witness = replica_new(world, 1);
    CHECK_OK(create_now(world, witness, "a", NULL));
    slice older = world->bytes;
    CHECK_OK(create_now(world, witness, "b", NULL));
    rig_overwrite(world, older);
    protocol *unaware = replica_new(world, 2);
    CHECK_OK(create_now(world, unaware, "x", NULL));
    CHECK_OK(create_now(world, unaware, "y", NULL));
    CHECK(rig_root(world)->header.generation > protocol_root(witness)->header.generation);
    const journal_request *request = submit_read(world, witness);
    replica_run(world, witness);
    CHECK_FAILS(result_of(request), STORE_DAMAGED, "rolled back");
    CHECK_FAILS(create_now(world, witness, "c", NULL), STORE_DAMAGED, "rolled back");
}

TEST(invariant_9_an_idle_catalog_is_due_a_compaction_once_its_keys_are_old) {
    rig *world = rig_new(memory, true, defaults);
    protocol *replica = replica_new(world, 1);
    CHECK_OK(create_now(world, replica, "a", "key"));
    const int64_t hour_ms = 3600000;
    for (int hours = 5; hours <= 8; hours += 3) {
        moment then = {world->now.wall_ms + hours * hour_ms, world->now.steady_ms};
        CHECK(compaction_is_due(rig_root(world), true, 1, then.wall_ms) == (hours == 8));
        moment before = world->now;
        world->now = then;
        const journal_request *offer = submit_offer(world, replica, rig_root(world));
        replica_run(world, replica);
        CHECK_OK(result_of(offer));
        CHECK_INT(rig_root(world)->contents.ledger.requests.count, hours == 8 ? 0 : 1);
        CHECK(!compaction_is_due(rig_root(world), true, 1, then.wall_ms));
        world->now = before;
    }
}

TEST(invariant_8_only_segments_of_earlier_generations_are_collected) {
    const root seen = {.header.generation = 7};
    const char *id = "0a1b2c3d-0000-4000-8000-000000000000";
    CHECK(collection_may_delete(&seen, arena_printf(memory, "%020d-%s", 6, id)));
    CHECK(!collection_may_delete(&seen, arena_printf(memory, "%020d-%s", 7, id)));
    CHECK(!collection_may_delete(&seen, arena_printf(memory, "%020d-%s", 8, id)));
    CHECK(!collection_may_delete(&seen, arena_printf(memory, "%020d-%s.copy", 6, id)));
    CHECK(!collection_may_delete(&seen, "notes.txt"));
}

TEST(a_root_with_no_segments_is_folded_when_a_roll_is_asked_for) {
    rig *world = rig_new(memory, true, defaults);
    CHECK_OK(create_now(world, replica_new(world, 1), "a", NULL));
    compaction_order order = {.now_ms = world->now.wall_ms, .depth = COMPACT_BY_ROLL};
    slice prepared;
    CHECK_OK(compaction_prepare(rig_root(world), world->bytes, order, memory, &prepared));
    CHECK(slice_equal(prepared, rig_fold(world, rig_root(world))));
}
