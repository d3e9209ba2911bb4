/* Invariants 3, 4, 7 and 8. */
#include "lib/proto/proto.h"
#include "tests/unit/journal/rig.h"

static const properties defaults = {0};

static status read_now(rig *world, protocol *replica) {
    const journal_request *request = submit_read(world, replica);
    replica_run(world, replica);
    return result_of(request);
}

static rig *with_two_frames(arena *memory, bool appends, size_t *last_frame_offset) {
    rig *world = rig_new(memory, appends, defaults);
    protocol *writer = replica_new(world, 1);
    CHECK_OK(create_now(world, writer, "a", NULL));
    *last_frame_offset = world->bytes.size;
    CHECK_OK(create_now(world, writer, "b", "key"));
    return world;
}

TEST(invariant_7_a_flipped_bit_anywhere_is_refused_with_its_offset) {
    size_t last = 0;
    rig *world = with_two_frames(memory, true, &last);
    slice sound = world->bytes;
    for (size_t at = 0; at < sound.size; at++) {
        rig_overwrite(world, sound);
        ((uint8_t *)world->bytes.data)[at] ^= (uint8_t)(1U << at % 8);
        const char *place = at < OBJECT_HEADER_BYTES ? "header at offset 0"
                            : at >= last ? arena_printf(memory, "frame at offset %zu", last)
                                         : "at offset";
        CHECK_FAILS(create_now(world, replica_new(world, 2), "c", NULL), STORE_DAMAGED, place);
    }
    CHECK_INT(world->writes, 2);
}

TEST(invariant_7_a_cut_last_frame_is_torn_on_a_disk_and_damage_elsewhere) {
    for (int on_disk = 0; on_disk < 2; on_disk++) {
        size_t last = 0;
        rig *world = with_two_frames(memory, on_disk, &last);
        slice sound = world->bytes;
        for (size_t size = last + 1; size < sound.size; size++) {
            rig_overwrite(world, slice_part(sound, 0, size));
            if (on_disk) {
                CHECK_OK(create_now(world, replica_new(world, 2), "c", NULL));
                CHECK(rig_has(world, "a") && !rig_has(world, "b") && rig_has(world, "c"));
            } else {
                CHECK_FAILS(create_now(world, replica_new(world, 2), "c", NULL), STORE_DAMAGED,
                            "cut short");
            }
        }
    }
}

TEST(invariant_7_a_running_replica_refuses_an_older_version_and_recovers_with_the_root) {
    size_t last = 0;
    rig *world = with_two_frames(memory, true, &last);
    protocol *replica = replica_new(world, 2);
    CHECK_OK(read_now(world, replica));
    slice sound = world->bytes;
    rig_overwrite(world, slice_part(sound, 0, last));
    CHECK_FAILS(read_now(world, replica), STORE_DAMAGED, "rolled back");
    CHECK_FAILS(create_now(world, replica, "c", NULL), STORE_DAMAGED, "rolled back");
    rig_overwrite(world, sound);
    CHECK_OK(create_now(world, replica, "c", NULL));
}

static void rewrite_header(rig *world, object_header header) {
    buffer bytes = {0};
    object_header_write(&bytes, &header, rig_fold(world, rig_root(world)));
    rig_overwrite(world, arena_adopt(world->memory, &bytes));
}

TEST(invariant_7_versions_in_the_header_stop_an_older_release) {
    rig *world = rig_new(memory, true, defaults);
    object_header header = rig_root(world)->header;
    header.least_writer_version = FORMAT_VERSION + 1;
    rewrite_header(world, header);
    CHECK_OK(read_now(world, replica_new(world, 1)));
    CHECK_FAILS(create_now(world, replica_new(world, 2), "a", NULL), UNSUPPORTED_FORMAT,
                "writer of format 2");
    header.least_reader_version = FORMAT_VERSION + 1;
    rewrite_header(world, header);
    CHECK_FAILS(read_now(world, replica_new(world, 3)), UNSUPPORTED_FORMAT, "reader of format 2");
}

TEST(invariant_7_an_unknown_action_stops_the_reader) {
    rig *world = rig_new(memory, true, defaults);
    buffer bytes = {0};
    buffer_append(&bytes, world->bytes);
    const uint8_t record_with_field_15[] = {0x22, 0x02, 0x78, 0x01};
    frame_write(&bytes, (frame_place){0, 0, rig_root(world)->checksum},
                SLICE_OF(record_with_field_15));
    rig_overwrite(world, arena_adopt(memory, &bytes));
    CHECK_FAILS(read_now(world, replica_new(world, 1)), UNSUPPORTED_FORMAT,
                "Record has a field 15");
}

TEST(invariant_4_another_catalogs_root_is_refused_and_a_restored_one_is_followed) {
    rig *world = rig_new(memory, true, defaults);
    slice empty = world->bytes;
    object_header header = rig_root(world)->header;
    protocol *replica = replica_new(world, 1);
    CHECK_OK(create_now(world, replica, "a", NULL));
    rig_overwrite(world, empty);
    header.incarnation.bytes[0]++;
    header.generation++;
    rewrite_header(world, header);
    CHECK_OK(create_now(world, replica, "a", NULL));
    header.owner.bytes[0]++;
    rewrite_header(world, header);
    CHECK_FAILS(read_now(world, replica), STORE_DAMAGED, "belongs to");
}

TEST(invariant_4_a_frame_is_good_in_one_place_only) {
    size_t last = 0;
    rig *world = with_two_frames(memory, true, &last);
    buffer doubled = {0};
    buffer_append(&doubled, world->bytes);
    buffer_append(&doubled, slice_from(world->bytes, last));
    rig_overwrite(world, arena_adopt(memory, &doubled));
    CHECK_FAILS(read_now(world, replica_new(world, 2)), STORE_DAMAGED, "follows position 1, not 2");
}

TEST(invariant_8_a_checkpoint_carries_later_records_over_and_installs_once) {
    rig *world = rig_new(memory, true, defaults);
    protocol *replica = replica_new(world, 1);
    protocol *other = replica_new(world, 2);
    CHECK_OK(create_now(world, replica, "folded", NULL));
    const root *seen = rig_root(world);
    CHECK_OK(create_now(world, other, "later", NULL));
    const journal_request *offer = submit_offer(world, replica, seen);
    CHECK_OK(create_now(world, replica, "alongside", NULL));
    CHECK_OK(result_of(offer));
    CHECK_INT(world->writes, 3);
    const root *after = rig_root(world);
    CHECK(after->header.generation == 1 && after->frame_count == 2);
    CHECK(rig_has(world, "folded") && rig_has(world, "later") && rig_has(world, "alongside"));
    CHECK_INT(protocol_root(replica)->contents.events.count, 3);

    offer = submit_offer(world, other, seen);
    replica_run(world, other);
    CHECK_FAILS(result_of(offer), STALE_CHECKPOINT, "");
    CHECK_INT(world->writes, 3);
}

TEST(invariant_8_with_no_compactor_the_limits_bound_the_log) {
    const char *limits[][2] = {{"fileio.catalog.max.append.count", "4"},
                               {"fileio.catalog.max.append.size", "900"}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        rig *world = rig_new(memory, true, PROPERTIES(memory, {limits[i][0], limits[i][1]}));
        protocol *replica = replica_new(world, 1);
        for (int n = 0; n < 40; n++) {
            CHECK_OK(create_now(world, replica, arena_printf(memory, "n%d", n), NULL));
            CHECK(i == 0 ? rig_root(world)->frame_count <= 4 : world->bytes.size < 1100);
        }
        const root *after = rig_root(world);
        CHECK(after->header.generation > 1 && after->header.generation < 20);
        CHECK_INT(after->contents.state.entries.by_id.count, 41);
    }
}

TEST(an_append_count_of_zero_means_swaps) {
    rig *world =
        rig_new(memory, true, PROPERTIES(memory, {"fileio.catalog.max.append.count", "0"}));
    protocol *replica = replica_new(world, 1);
    submit_create(world, replica, "a", NULL);
    write_request write = replica_run_to_write(world, replica);
    CHECK_INT(write.kind, WRITE_REPLACE);
    protocol_write_done(replica, world->now, rig_write(world, write));
}

TEST(invariant_3_replay_gives_what_the_writer_had) {
    rig *world = rig_new(memory, true, defaults);
    protocol *replica = replica_new(world, 1);
    CHECK_OK(create_now(world, replica, "a", "key"));
    world->now.wall_ms += 5;
    CHECK_FAILS(create_now(world, replica, "a", "other"), ALREADY_EXISTS, "");
    CHECK(slice_equal(rig_fold(world, protocol_root(replica)), rig_fold(world, rig_root(world))));
}
