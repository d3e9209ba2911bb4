#include "lib/state/directory.h"

#include "lib/proto/proto.h"
#include "lib/state/occupancy.h"

name_group name_group_of(StoredEntry__KindCase kind) {
    static const name_group groups[] = {
        [STORED_ENTRY__KIND_METALAKE] = GROUP_METALAKES,
        [STORED_ENTRY__KIND_CATALOG_NAME] = GROUP_CATALOGS,
        [STORED_ENTRY__KIND_CATALOG] = GROUP_CATALOGS,
        [STORED_ENTRY__KIND_NAMESPACE] = GROUP_NAMESPACES,
        [STORED_ENTRY__KIND_TABLE] = GROUP_RELATIONS,
        [STORED_ENTRY__KIND_VIEW] = GROUP_RELATIONS,
        [STORED_ENTRY__KIND_FILESET] = GROUP_FILESETS,
        [STORED_ENTRY__KIND_MODEL] = GROUP_MODELS,
        [STORED_ENTRY__KIND_MODEL_VERSION] = GROUP_MODEL_VERSIONS,
        [STORED_ENTRY__KIND_ADMINISTRATOR] = GROUP_ADMINISTRATORS,
        [STORED_ENTRY__KIND_API_KEY] = GROUP_API_KEYS,
        [STORED_ENTRY__KIND_USER] = GROUP_USERS,
        [STORED_ENTRY__KIND_GROUP] = GROUP_GROUPS,
        [STORED_ENTRY__KIND_ROLE] = GROUP_ROLES,
        [STORED_ENTRY__KIND_TAG] = GROUP_TAGS,
        [STORED_ENTRY__KIND_POLICY] = GROUP_POLICIES,
        [STORED_ENTRY__KIND_DROPPED_TABLE] = GROUP_DROPPED_TABLES,
    };
    return groups[kind];
}

static buffer name_key(uint64_t parent_id, name_group group, const char *name) {
    buffer key = {0};
    buffer_append(&key, TREE_KEY(parent_id));
    buffer_append_byte(&key, (uint8_t)group);
    buffer_append_text(&key, name);
    return key;
}

static buffer name_key_of(const StoredEntry *entry) {
    return name_key(entry->parent_id, name_group_of(entry->kind_case), entry->name);
}

directory directory_copy(const directory *original) {
    return (directory){tree_copy(original->by_id), tree_copy(original->by_name),
                       tree_copy(original->by_location), original->next_id};
}

void directory_release(directory *entries) {
    tree_release(&entries->by_id);
    tree_release(&entries->by_name);
    tree_release(&entries->by_location);
}

const StoredEntry *directory_get(const directory *entries, uint64_t id) {
    return tree_get(entries->by_id, TREE_KEY(id));
}

const StoredEntry *directory_find(const directory *entries, uint64_t parent_id, name_group group,
                                  const char *name) {
    SCOPED(buffer_release) buffer key = name_key(parent_id, group, name);
    return tree_get(entries->by_name, buffer_slice(&key));
}

bool directory_has_children(const directory *entries, uint64_t id) {
    tree_cursor at = tree_seek(entries->by_name, TREE_KEY(id));
    return tree_next(&at) && slice_starts_with(at.key, TREE_KEY(id));
}

bool directory_has_live_children(const directory *entries, uint64_t id) {
    tree_cursor at = tree_seek(entries->by_name, TREE_KEY(id));
    return tree_next(&at) && slice_starts_with(at.key, TREE_KEY(id)) &&
           ((const StoredEntry *)at.value)->kind_case != STORED_ENTRY__KIND_DROPPED_TABLE;
}

text_list directory_path(arena *memory, const directory *entries, const StoredEntry *entry) {
    text_list path = {0};
    if (entry->kind_case != STORED_ENTRY__KIND_CATALOG) {
        if (entry->parent_id != NO_PARENT) {
            path = directory_path(memory, entries, directory_get(entries, entry->parent_id));
        }
        ARENA_PUSH(memory, path.items, path.count, entry->name);
    }
    return path;
}

directory_walk directory_children(const directory *entries, uint64_t parent_id,
                                  StoredEntry__KindCase kind, const char *after) {
    SCOPED(buffer_release) buffer first = name_key(parent_id, name_group_of(kind), after);
    buffer_append_byte(&first, 0);
    return (directory_walk){tree_seek(entries->by_name, buffer_slice(&first)), parent_id, kind};
}

const StoredEntry *directory_next(directory_walk *walk) {
    while (tree_next(&walk->cursor)) {
        const StoredEntry *entry = walk->cursor.value;
        if (entry->parent_id != walk->parent_id ||
            name_group_of(entry->kind_case) != name_group_of(walk->kind)) {
            break;
        }
        if (entry->kind_case == walk->kind) {
            return entry;
        }
    }
    return NULL;
}

static status check_ancestry(const directory *entries, const StoredEntry *entry) {
    size_t depth = 0;
    for (uint64_t id = entry->parent_id; id != NO_PARENT; depth++) {
        const StoredEntry *ancestor = directory_get(entries, id);
        REQUIRE(ancestor != NULL, STORE_DAMAGED, "entry %" PRIu64 " has no parent", entry->id);
        REQUIRE(id != entry->id && depth < entries->by_id.count, STORE_DAMAGED,
                "entry %" PRIu64 " is its own ancestor", entry->id);
        id = ancestor->parent_id;
    }
    return OK;
}

static void unindex(directory *entries, const StoredEntry *entry) {
    SCOPED(buffer_release) buffer key = name_key_of(entry);
    tree_remove(&entries->by_name, buffer_slice(&key));
    occupancy_remove(&entries->by_location, entry);
}

static status insert(directory *entries, const StoredEntry *entry) {
    REQUIRE(entry->id != NO_PARENT && entry->id != UINT64_MAX &&
                entry->kind_case != STORED_ENTRY__KIND__NOT_SET,
            STORE_DAMAGED, "an entry has no id or no kind");
    REQUIRE(entry->kind_case != STORED_ENTRY__KIND_DROPPED_TABLE ||
                (entry->parent_id != NO_PARENT && entry->dropped_table->n_path > 0),
            STORE_DAMAGED, "the dropped table %" PRIu64 " has no parent or no name", entry->id);
    SCOPED(buffer_release) buffer key = name_key_of(entry);
    const StoredEntry *namesake = tree_get(entries->by_name, buffer_slice(&key));
    REQUIRE(namesake == NULL || namesake->id == entry->id, STORE_DAMAGED,
            "entry %" PRIu64 " takes the name of entry %" PRIu64, entry->id, namesake->id);
    const StoredEntry *old = directory_get(entries, entry->id);
    if (old != NULL) {
        REQUIRE(old->kind_case == entry->kind_case, STORE_DAMAGED,
                "entry %" PRIu64 " changes its kind", entry->id);
        unindex(entries, old);
    }
    SCOPED(shared_release) const StoredEntry *kept = PROTO_SHARE(entry);
    tree_put(&entries->by_id, TREE_KEY(entry->id), kept);
    tree_put(&entries->by_name, buffer_slice(&key), kept);
    occupancy_add(&entries->by_location, kept);
    entries->next_id = MAX(entries->next_id, entry->id + 1);
    return OK;
}

status directory_put(directory *entries, const StoredEntry *entry) {
    REQUIRE(entry->id >= entries->next_id || directory_get(entries, entry->id) != NULL,
            STORE_DAMAGED, "the id %" PRIu64 " is used again", entry->id);
    TRY(check_ancestry(entries, entry));
    return insert(entries, entry);
}

status directory_remove(directory *entries, uint64_t id) {
    const StoredEntry *entry = directory_get(entries, id);
    REQUIRE(entry != NULL && !directory_has_children(entries, id), STORE_DAMAGED,
            "entry %" PRIu64 " is removed, but is absent or has children", id);
    unindex(entries, entry);
    tree_remove(&entries->by_id, TREE_KEY(id));
    return OK;
}

/* Takes out of `entries` all that `all` does not hold alike, and marks those that it does. */
static void keep_alike(directory *entries, StoredEntry *const *all, size_t count, bool *is_kept) {
    SCOPED(tree_release) tree known = tree_copy(entries->by_id);
    size_t i = 0;
    for (tree_cursor at = tree_start(known); tree_next(&at);) {
        const StoredEntry *entry = at.value;
        while (i < count && all[i]->id < entry->id) {
            i++;
        }
        if (i < count && all[i]->id == entry->id && proto_equal(&all[i]->base, &entry->base)) {
            is_kept[i] = true;
            entries->next_id = MAX(entries->next_id, entry->id + 1);
        } else {
            unindex(entries, entry);
            tree_remove(&entries->by_id, at.key);
        }
    }
}

status directory_restore(directory *entries, StoredEntry *const *all, size_t count,
                         uint64_t next_id) {
    SCOPED(arena_release) arena scratch = {0};
    bool *is_kept = ARENA_ARRAY(&scratch, bool, count);
    entries->next_id = MAX(next_id, 1);
    keep_alike(entries, all, count, is_kept);
    for (size_t i = 0; i < count; i++) {
        TRY(is_kept[i] ? OK : insert(entries, all[i]));
    }
    for (size_t i = 0; i < count; i++) {
        TRY(check_ancestry(entries, all[i]));
    }
    return OK;
}
