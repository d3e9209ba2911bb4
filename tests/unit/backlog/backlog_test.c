#include "services/compactor/backlog.h"

#include "tests/unit/iceberg/lists/fixture.h"

enum { CATALOG_ID = 1, TABLE_ID = 2 };

DEFINE_SCOPED(backlog, backlog_free)

/* A catalog with one table, in a local folder. */
static fixture *new_catalog(arena *memory, state *out) {
    StoredEntry *catalog = PROTO_NEW(memory, StoredEntry);
    catalog->id = CATALOG_ID;
    catalog->kind_case = STORED_ENTRY__KIND_CATALOG;
    catalog->catalog = PROTO_NEW(memory, StoredCatalogEntry);
    CHECK_OK(directory_put(&out->entries, catalog));
    StoredEntry *table = PROTO_NEW(memory, StoredEntry);
    table->id = TABLE_ID;
    table->parent_id = CATALOG_ID;
    table->name = "events";
    table->kind_case = STORED_ENTRY__KIND_TABLE;
    table->table = PROTO_NEW(memory, StoredRelationEntry);
    CHECK_OK(directory_put(&out->entries, table));
    out->settings.derived_files = DERIVE_IN_BACKGROUND;

    fixture *on = new_table(memory, 2);
    CHECK_OK(try_commit(on, UPDATE(memory, SET_LOCATION, .set_location = harness_folder(memory))));
    return on;
}

static void commit_append(fixture *on, state *current) {
    append(on, new_entry(on, 1));
    const char *file = relation_next_file(on->memory, table_metadata_location(on->table), NULL,
                                          NULL, on->context.seed);
    StoredRelationVersion *version = relation_store(
        on->memory, relation_make(on->memory, file, on->table, true), CODEC_STRUCTURAL);
    version->entry_id = TABLE_ID;
    SCOPED(shared_release) const relation_head *head = NULL;
    CHECK_OK(head_advance(NULL, version, DECODE_ON_LOAD, &head));
    tree_put(&current->heads, TREE_KEY(TABLE_ID), head);
    current->position++;
}

static size_t files_after_round(backlog *files, fixture *on, const state *current) {
    store_access access = {.call = &CALL_WITHIN_MS(60000)};
    CHECK_OK(backlog_drain(files, "catalog", current, NULL, access.call));
    text_list found;
    CHECK_OK(store_list(&access, table_metadata_location(on->table), SIZE_MAX, on->memory, &found));
    return found.count;
}

TEST(a_busy_table_gets_its_lists_and_a_quiet_one_its_metadata_json_too) {
    SCOPED(state_release) state current = {0};
    SCOPED(backlog_free) backlog *files = backlog_new(NULL);
    fixture *on = new_catalog(memory, &current);
    for (size_t round = 1; round <= 3; round++) {
        commit_append(on, &current);
        commit_append(on, &current);
        CHECK_INT(files_after_round(files, on, &current), 2 * round);
    }
    CHECK_INT(files_after_round(files, on, &current), 6 + 1);
    CHECK_INT(files_after_round(files, on, &current), 6 + 1);
}

TEST(a_round_that_is_cut_short_is_made_up_for) {
    SCOPED(state_release) state current = {0};
    SCOPED(backlog_free) backlog *files = backlog_new(NULL);
    fixture *on = new_catalog(memory, &current);
    commit_append(on, &current);
    CHECK_FAILS(backlog_drain(files, "catalog", &current, NULL, &CALL_WITHIN_MS(-1)),
                DEADLINE_EXCEEDED, "");
    CHECK_INT(files_after_round(files, on, &current), 1 + 1);
}
