#include "tests/unit/iceberg/lists/fixture.h"

static ApiCommitManifests *on_newest(fixture *on, const char *operation,
                                     ApiCommitManifests *change) {
    change->operation = operation;
    change->parent_case = API_COMMIT_MANIFESTS__PARENT_PARENT_SNAPSHOT_ID;
    change->parent_snapshot_id = newest(on)->snapshot_id;
    return change;
}

static ApiCommitManifests *sized(fixture *on, ApiCommitManifests *change, const char *bytes) {
    PROTO_SET_MAP(on->memory, change, summary, PROPERTIES(on->memory, {"added-files-size", bytes}));
    return change;
}

static bool is_inline(fixture *on, const ApiSnapshot *of) {
    return table_inline_entries(on->memory, on->table, of->snapshot_id, &(manifest_list){0});
}

TEST(a_list_has_data_before_deletes_and_the_newest_first) {
    fixture *on = new_table(memory, 2);
    ApiManifestFile *deletes = new_entry(on, 1);
    deletes->content = API_MANIFEST_CONTENT__MANIFEST_CONTENT_DELETES;
    const ApiSnapshot *first = append(on, new_entry(on, 10));
    CHECK_OK(try_manifests(on, on_newest(on, " Delete ", adding(on, deletes))));
    CHECK_TEXT(newest(on)->operation, "delete");

    manifest_list entries = listed(on, append(on, new_entry(on, 20)));
    CHECK_INT(entries.count, 3);
    CHECK_INT(entries.items[0]->sequence_number, 3);
    CHECK_INT(entries.items[1]->added_snapshot_id, first->snapshot_id);
    CHECK_TEXT(entries.items[2]->manifest_path, deletes->manifest_path);
}

TEST(only_an_append_of_added_data_files_goes_without_its_parent) {
    fixture *on = new_table(memory, 2);
    append(on, new_entry(on, 1));
    ApiManifestFile *entries[] = {new_entry(on, 1), new_entry(on, 1), new_entry(on, 1)};
    entries[0]->content = API_MANIFEST_CONTENT__MANIFEST_CONTENT_DELETES;
    entries[1]->existing_files_count = 1;
    entries[2]->deleted_files_count = 1;
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        CHECK_FAILS(try_manifests(on, adding(on, entries[i])), REQUIREMENT_FAILED, "pure append");
    }
}

TEST(totals_follow_the_list_whatever_the_caller_says) {
    fixture *on = new_table(memory, 2);
    ApiManifestFile *old = new_entry(on, 10);
    append(on, old);
    append(on, new_entry(on, 20));
    ApiCommitManifests *change = on_newest(on, "overwrite", adding(on, new_entry(on, 3)));
    PROTO_PUSH(memory, change, removed_paths, old->manifest_path);
    PROTO_SET_MAP(memory, change, summary,
                  PROPERTIES(memory, {"total-records", "999"}, {"job", "nightly"}));
    CHECK_OK(try_manifests(on, change));

    const property expected[] = {
        {"added-records", "3"},      {"deleted-records", "10"}, {"total-records", "23"},
        {"deleted-data-files", "1"}, {"total-data-files", "2"}, {"job", "nightly"},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        CHECK_TEXT(summary_value(on, newest(on), expected[i].key), expected[i].value);
    }
}

TEST(a_total_that_cannot_be_known_is_left_out_for_good) {
    fixture *on = new_table(memory, 1);
    CHECK_OK(try_manifests(on, sized(on, adding(on, new_entry(on, 1)), "100")));
    CHECK_OK(try_manifests(on, sized(on, adding(on, new_entry(on, 1)), "50")));
    CHECK_TEXT(summary_value(on, newest(on), "total-files-size"), "150");
    append(on, new_entry(on, 1));
    CHECK_OK(try_manifests(on, sized(on, adding(on, new_entry(on, 1)), "50")));
    CHECK(summary_value(on, newest(on), "total-files-size") == NULL);

    ApiManifestFile *uncounted = new_entry(on, 0);
    uncounted->optional_added_rows_count_case = 0;
    CHECK_TEXT(summary_value(on, newest(on), "total-records"), "4");
    CHECK(summary_value(on, append(on, uncounted), "total-records") == NULL);
}

TEST(row_ids_that_would_pass_64_bits_are_refused) {
    fixture *on = new_table(memory, 3);
    append(on, new_entry(on, INT64_MAX));
    CHECK_FAILS(try_manifests(on, adding(on, new_entry(on, 1))), INVALID_ARGUMENT, "64 bits");
}

TEST(written_lists_are_released_but_for_branch_heads) {
    fixture *on = new_table(memory, 2);
    const ApiSnapshot *first = append(on, new_entry(on, 1));
    ApiCommitManifests *aside = adding(on, new_entry(on, 1));
    aside->branch = "audit";
    CHECK_OK(try_manifests(on, aside));
    const ApiSnapshot *audited = newest(on);
    const ApiSnapshot *third = append(on, new_entry(on, 1));
    CHECK_INT(table_held_list_weight(on->table), 3 * 2);

    write_lists(on);
    const ApiSnapshot *last = append(on, new_entry(on, 1));
    CHECK(!is_inline(on, first) && is_inline(on, audited) && !is_inline(on, third));
    table_inline_list_set unwritten = table_inline_lists(memory, on->table, 0);
    CHECK_INT(unwritten.count, 1);
    CHECK_TEXT(unwritten.items[0].path, last->manifest_list);
    CHECK(!table_has_mixed_lists(restored(on, CODEC_GZIP)));
    CHECK_INT(on->reads, 0);

    table_files files = table_metadata_files(memory, on->table);
    CHECK_INT(files.list_files.count, 2);
    CHECK_INT(files.inline_lists.count, 2);
    CHECK_INT(files.manifests.count, 4);
}

TEST(a_list_that_follows_a_file_is_stored_as_a_difference) {
    fixture *on = new_table(memory, 2);
    for (int i = 0; i < 20; i++) {
        append(on, new_entry(on, 1));
    }
    size_t usual = on->stored.size;
    on->context.inline_lists = false;
    append(on, new_entry(on, 1));
    CHECK(table_has_mixed_lists(on->table));
    on->context.inline_lists = true;
    CHECK_INT(listed(on, append(on, new_entry(on, 1))).count, 22);
    CHECK_INT(on->reads, 1);
    CHECK(on->stored.size < 2 * usual);
}

TEST(one_seed_on_two_bases_gives_two_names) {
    fixture *on = new_table(memory, 2);
    fixture fork = *on;
    append(on, new_entry(on, 1));
    fork.context.seed = on->context.seed;
    const ApiSnapshot *one = append(on, new_entry(on, 1));
    const ApiSnapshot *other = append(&fork, new_entry(&fork, 1));
    CHECK_INT(one->snapshot_id, other->snapshot_id);
    CHECK(!text_equal(one->manifest_list, other->manifest_list));
}
