#include "lib/proto/proto.h"
#include "lib/state/state.h"
#include "tests/unit/harness.h"

static StoredEntry *namespace(arena *memory, uint64_t id, uint64_t parent_id, const char *name) {
    StoredEntry *entry = PROTO_NEW(memory, StoredEntry);
    entry->id = id;
    entry->parent_id = parent_id;
    entry->name = name;
    entry->kind_case = STORED_ENTRY__KIND_NAMESPACE;
    entry->namespace_ = PROTO_NEW(memory, StoredNamespaceEntry);
    return entry;
}

TEST(changes_that_would_break_the_tree_are_damage) {
    directory entries = {0};
    CHECK_OK(directory_put(&entries, namespace(memory, 1, NO_PARENT, "top")));
    CHECK_OK(directory_put(&entries, namespace(memory, 2, 1, "a")));
    CHECK_FAILS(directory_put(&entries, namespace(memory, 3, 1, "a")), STORE_DAMAGED,
                "takes the name");
    CHECK_FAILS(directory_put(&entries, namespace(memory, 3, 9, "b")), STORE_DAMAGED, "no parent");
    CHECK_FAILS(directory_put(&entries, namespace(memory, 1, 2, "top")), STORE_DAMAGED,
                "own ancestor");
    CHECK_FAILS(directory_remove(&entries, 1), STORE_DAMAGED, "has children");
    CHECK_OK(directory_remove(&entries, 2));
    CHECK_FAILS(directory_put(&entries, namespace(memory, 2, 1, "a")), STORE_DAMAGED, "used again");
    directory_release(&entries);
}

TEST(a_moved_entry_is_restored_before_its_parent) {
    StoredEntry *all[] = {namespace(memory, 1, 3, "b"), namespace(memory, 2, 3, "a"),
                          namespace(memory, 3, NO_PARENT, "top")};
    directory entries = {0};
    CHECK_OK(directory_restore(&entries, all, COUNT_OF(all), 9));
    directory_walk walk = directory_children(&entries, 3, STORED_ENTRY__KIND_NAMESPACE, "a");
    CHECK_TEXT(text_join(memory, directory_path(memory, &entries, directory_next(&walk)), "."),
               "top.b");
    CHECK(directory_next(&walk) == NULL && entries.next_id == 9);
    directory_release(&entries);
}

TEST(a_table_that_no_segment_holds_is_refused_rather_than_left_out) {
    StoredCheckpoint *checkpoint = PROTO_NEW(memory, StoredCheckpoint);
    StoredRelationVersion *version = PROTO_NEW(memory, StoredRelationVersion);
    version->entry_id = 2;
    version->inline_metadata_case = STORED_RELATION_VERSION__INLINE_METADATA_IN_TABLE_SEGMENT;
    PROTO_PUSH(memory, checkpoint, versions, version);
    SCOPED(state_release) state restored = {0};
    CHECK_FAILS(state_restore(checkpoint, (segment_list){0}, NULL, &restored), STORE_DAMAGED,
                "entry 2 is in no table segment");
}

TEST(restoring_over_a_directory_keeps_only_what_is_alike) {
    StoredEntry *before[] = {namespace(memory, 1, NO_PARENT, "top"), namespace(memory, 2, 1, "a"),
                             namespace(memory, 3, 1, "b"), namespace(memory, 7, 1, "gone")};
    StoredEntry *after[] = {namespace(memory, 1, NO_PARENT, "top"), namespace(memory, 2, 1, "b"),
                            namespace(memory, 3, 1, "a"), namespace(memory, 4, 1, "new")};
    directory first = {0};
    CHECK_OK(directory_restore(&first, before, COUNT_OF(before), 8));
    directory second = directory_copy(&first);
    CHECK_OK(directory_restore(&second, after, COUNT_OF(after), 5));
    CHECK(directory_get(&second, 1) == directory_get(&first, 1));
    CHECK(second.by_id.count == 4 && second.by_name.count == 4 && second.next_id == 5);
    for (size_t i = 0; i < COUNT_OF(after); i++) {
        CHECK_INT(
            directory_find(&second, after[i]->parent_id, GROUP_NAMESPACES, after[i]->name)->id,
            after[i]->id);
    }
    CHECK_TEXT(directory_get(&first, 2)->name, "a");
    directory_release(&first);
    directory_release(&second);
}
