#include "tests/unit/iceberg/lists/fixture.h"

static void check_restores(fixture *on) {
    check_same_table(on->table, restored(on, CODEC_STRUCTURAL));
    check_same_table(on->table, restored(on, CODEC_GZIP));
}

/* Returns the entry as a reader of the restored table's list gets it. */
static const ApiManifestFile *stored_alone(arena *memory, int version, ApiManifestFile *entry) {
    fixture *on = new_table(memory, version);
    append(on, entry);
    on->table = restored(on, CODEC_STRUCTURAL);
    return listed(on, newest(on)).items[0];
}

TEST(any_path_comes_back_as_it_was) {
    static const char *const paths[] = {
        FOLDER "0b6f1f4e-54c4-4f0c-9c53-6d1c1b7a9e01-m12.avro",
        FOLDER "0B6F1F4E-54C4-4F0C-9C53-6D1C1B7A9E01-m0.avro",
        FOLDER "0b6f1f4e-54c4-4f0c-9c53-6d1c1b7a9e01-m007.avro",
        FOLDER "0b6f1f4e-54c4-4f0c-9c53-6d1c1b7a9e01-m4294967296.avro",
        FOLDER "0b6f1f4e-54c4-4f0c-9c53-6d1c1b7a9e01-m-1.avro",
        FOLDER "m",
        FOLDER,
        "/elsewhere/0b6f1f4e-54c4-4f0c-9c53-6d1c1b7a9e01-m0.avro",
        "no folder, 100% 日本語",
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        ApiManifestFile *entry = new_entry(new_table(memory, 2), 1);
        entry->manifest_path = paths[i];
        CHECK_TEXT(stored_alone(memory, 2, entry)->manifest_path, paths[i]);
    }
}

static ApiPartitionSummaries *summaries(arena *memory, int nan, const char *lower,
                                        const char *upper) {
    ApiPartitionFieldSummary *field = PROTO_NEW(memory, ApiPartitionFieldSummary);
    if (nan >= 0) {
        field->optional_contains_nan_case =
            API_PARTITION_FIELD_SUMMARY__OPTIONAL_CONTAINS_NAN_CONTAINS_NAN;
        field->contains_nan = nan;
    }
    if (lower != NULL) {
        field->optional_lower_bound_case =
            API_PARTITION_FIELD_SUMMARY__OPTIONAL_LOWER_BOUND_LOWER_BOUND;
        field->lower_bound = proto_bytes(slice_of_text(lower));
    }
    if (upper != NULL) {
        field->optional_upper_bound_case =
            API_PARTITION_FIELD_SUMMARY__OPTIONAL_UPPER_BOUND_UPPER_BOUND;
        field->upper_bound = proto_bytes(slice_of_text(upper));
    }
    ApiPartitionSummaries *all = PROTO_NEW(memory, ApiPartitionSummaries);
    PROTO_PUSH(memory, all, fields, field);
    return all;
}

TEST(null_stays_apart_from_zero_and_from_empty) {
    static const char *const bounds[] = {NULL, "", "a", "b"};
    for (int nan = -1; nan <= 1; nan++) {
        for (size_t pair = 0; pair < COUNT_OF(bounds) * COUNT_OF(bounds); pair++) {
            ApiManifestFile *entry = new_entry(new_table(memory, 2), 1);
            entry->partitions = summaries(memory, nan, bounds[pair / 4], bounds[pair % 4]);
            CHECK(proto_equal(&stored_alone(memory, 3, entry)->partitions->base,
                              &entry->partitions->base));
        }
    }
    ApiManifestFile *entry = new_entry(new_table(memory, 1), 1);
    entry->optional_deleted_rows_count_case = 0;
    const ApiManifestFile *read = stored_alone(memory, 1, entry);
    CHECK(!read->optional_deleted_rows_count_case && read->optional_existing_rows_count_case);
    CHECK(read->partitions == NULL);
}

static void add_stock_snapshot(fixture *on, int64_t id, const char *list, properties summary) {
    const ApiTableMetadata *table = described(on);
    ApiSnapshot *made = PROTO_NEW(on->memory, ApiSnapshot);
    made->snapshot_id = id;
    made->sequence_number = table->last_sequence_number + 1;
    made->timestamp_ms = on->context.now_ms;
    made->manifest_list = list;
    made->operation = "append";
    PROTO_SET_MAP(on->memory, made, summary, summary);
    if (table->n_snapshots > 0) {
        made->parent_case = API_SNAPSHOT__PARENT_PARENT_SNAPSHOT_ID;
        made->parent_snapshot_id = newest(on)->snapshot_id;
    }
    CHECK_OK(try_commit(on, UPDATE(on->memory, ADD_SNAPSHOT, .add_snapshot = made)));
    CHECK(proto_equal(&newest(on)->base, &made->base));
}

TEST(any_summary_and_list_name_come_back_as_they_were) {
    const properties all[] = {
        PROPERTIES(memory, {"added-records", "5"}, {"total-records", "5"}, {"app-id", "x"},
                   {"spark.app.id", "x"}),
        PROPERTIES(memory, {"added-records", "007"}, {"total-records", "12"}, {"", ""}),
        PROPERTIES(memory, {"added-records", "999999999999999999"}, {"total-records", "-1"}),
        PROPERTIES(memory, {"deleted-records", "99999999999999999999"}, {"own", "1"}),
        {0},
    };
    const char *const lists[] = {
        FOLDER "snap--4-1-0b6f1f4e-54c4-4f0c-9c53-6d1c1b7a9e01.avro",
        FOLDER "snap-5-1-0b6f1f4e-54c4-4f0c-9c53-6d1c1b7a9e01.avro",
        "/other/snap-",
        FOLDER "snap-8-0-",
        "x",
    };
    fixture *on = new_table(memory, 2);
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        add_stock_snapshot(on, (4 * (int64_t)i) - 4, lists[i], all[i]);
    }
    check_restores(on);
    remove_snapshot(on, 0);
    check_restores(on);
}

TEST(writers_that_take_turns_do_not_repeat_their_names) {
    fixture *on = new_table(memory, 2);
    for (int turn = 1; turn <= 6; turn++) {
        const char *name = arena_printf(memory, "%0100d", turn % 3);
        add_stock_snapshot(on, turn, "list", PROPERTIES(memory, {"app-name", name}));
        CHECK((on->stored.size < 100) == (turn > 3));
    }
    check_restores(on);
}

/* docs/format.md explains these bytes. They may never change. */
TEST(an_append_has_the_documented_bytes) {
    fixture *on = new_table(memory, 2);
    append(on, new_entry(on, 100));
    ApiManifestFile *entry = new_entry(on, 500);
    entry->partitions = summaries(memory, false, "sale", "sale");
    on->context.now_ms += 1000;
    const ApiSnapshot *made = append(on, entry);
    CHECK_TEXT(text_hex(memory, on->stored), "08d00f"
                                             "12170a15095cbb8fde3ef3207c28d00f5a050a0303f4036801"
                                             "122c222a32280a121210c97dfbf2eb6d4c30bcc9875c17bbb2e6"
                                             "121210d836400158f40372080a061a0473616c65"
                                             "12021001"
                                             "12021a00");
    CHECK_INT(made->parent_snapshot_id, 4836441502425405952);
    CHECK_TEXT(made->manifest_list,
               FOLDER "snap-8944416311305288540-1-c1d82f72-a290-41dd-aac3-09e8eb81310c.avro");
}

static void replay_damaged(const fixture *on, slice bytes, size_t *refusals) {
    SCOPED(arena_release) arena scratch = {0};
    StoredMetadataDelta *delta = NULL;
    StoredFullMetadata *whole = NULL;
    const table_metadata *table = NULL;
    SCOPED(status_release) status result = OK;
    if (on != NULL) {
        result = PROTO_UNPACK(&scratch, StoredMetadataDelta, PROTO_FROM_STORAGE, bytes, &delta);
        result =
            failed(result) ? result : table_replay(&scratch, on->previous, NULL, delta, &table);
    } else {
        result = PROTO_UNPACK(&scratch, StoredFullMetadata, PROTO_FROM_STORAGE, bytes, &whole);
        result = failed(result) ? result : table_metadata_restore(&scratch, whole, &table);
    }
    if (failed(result)) {
        CHECK(result.reason == REASON_STORE_DAMAGED || result.reason == REASON_UNSUPPORTED_FORMAT);
        ++*refusals;
        return;
    }
    SCOPED(buffer_release) buffer out = {0};
    table_metadata_render(table, SNAPSHOTS_ALL, &out);
    table_metadata_store(&scratch, table, CODEC_STRUCTURAL);
    table_inline_list_set lists = table_inline_lists(&scratch, table, 0);
    for (size_t i = 0; i < lists.count; i++) {
        status_release(table_render_list(table, lists.items[i].snapshot_id, &out));
    }
}

/* `on` is NULL for a whole table. */
static void flip_each_bit(arena *memory, const fixture *on, slice sound) {
    size_t refusals = 0;
    uint8_t *bytes = (uint8_t *)arena_copy(memory, sound).data;
    for (size_t bit = 0; bit < 8 * sound.size; bit++) {
        bytes[bit / 8] ^= 1U << (bit % 8);
        replay_damaged(on, (slice){bytes, sound.size}, &refusals);
        bytes[bit / 8] ^= 1U << (bit % 8);
    }
    CHECK(refusals > sound.size);
}

TEST(damage_is_refused_or_harmless) {
    fixture *on = new_table(memory, 3);
    append(on, new_entry(on, 1));
    ApiManifestFile *entry = new_entry(on, 2);
    entry->partitions = summaries(memory, false, "a", "a");
    append(on, entry);
    write_lists(on);
    append(on, new_entry(on, 3));
    flip_each_bit(memory, on, on->stored);
    flip_each_bit(
        memory, NULL,
        proto_pack(memory, &table_metadata_store(memory, on->table, CODEC_STRUCTURAL)->base));
}

TEST(a_whole_table_whose_changes_are_out_of_order_is_refused) {
    fixture *on = new_table(memory, 2);
    append(on, new_entry(on, 1));
    StoredFullMetadata *stored = table_metadata_store(memory, on->table, CODEC_STRUCTURAL);
    StoredMetadataDelta *delta = stored->structural;
    while (delta->changes[0]->change_case != STORED_METADATA_CHANGE__CHANGE_ADD_SNAPSHOT) {
        delta->changes++;
        delta->n_changes--;
    }
    CHECK_FAILS(table_metadata_restore(memory, stored, &(const table_metadata *){NULL}),
                STORE_DAMAGED, "no location");
}
