/* The named objects of one root, as a tree of entries. Copies share structure (tree.h). */
#pragma once

#include "lib/base/tree.h"
#include "protos/growler/format/v1/directory.pb-c.h"

enum { NO_PARENT = 0, CATALOG_ENTRY_ID = 1 };

/* What the first start creates, and what a request means by naming none. */
#define DEFAULT_METALAKE "default"
#define DEFAULT_CATALOG "main"

/* Siblings may share a name only if they are in different groups. */
typedef enum {
    GROUP_METALAKES,
    GROUP_CATALOGS,
    GROUP_NAMESPACES,
    GROUP_RELATIONS,
    GROUP_FILESETS,
    GROUP_MODELS,
    GROUP_MODEL_VERSIONS,
    GROUP_ADMINISTRATORS,
    GROUP_API_KEYS,
    GROUP_USERS,
    GROUP_GROUPS,
    GROUP_ROLES,
    GROUP_TAGS,
    GROUP_POLICIES,
    GROUP_DROPPED_TABLES, /* Last: see directory_has_live_children. */
} name_group;

name_group name_group_of(StoredEntry__KindCase kind);

typedef struct {
    tree by_id;
    tree by_name;
    tree by_location; /* See occupancy.h. */
    uint64_t next_id;
} directory;

MUST_USE directory directory_copy(const directory *original);
void directory_release(directory *entries);

/* Entries are shared blocks, borrowed from the directory. NULL if there is none. */
const StoredEntry *directory_get(const directory *entries, uint64_t id);
const StoredEntry *directory_find(const directory *entries, uint64_t parent_id, name_group group,
                                  const char *name);

bool directory_has_children(const directory *entries, uint64_t id);
/* Any but dropped tables. */
bool directory_has_live_children(const directory *entries, uint64_t id);

/* The names from below the catalog's own entry down to this one. */
text_list directory_path(arena *memory, const directory *entries, const StoredEntry *entry);

/* Walks the children of one kind in name order, from the first whose name is after `after`. */
typedef struct {
    tree_cursor cursor;
    uint64_t parent_id;
    StoredEntry__KindCase kind;
} directory_walk;
directory_walk directory_children(const directory *entries, uint64_t parent_id,
                                  StoredEntry__KindCase kind, const char *after);
/* NULL at the end. */
const StoredEntry *directory_next(directory_walk *walk);

/* Both refuse what would break the tree, as STORE_DAMAGED, and then change nothing. */
MUST_USE status directory_put(directory *entries, const StoredEntry *entry);
MUST_USE status directory_remove(directory *entries, uint64_t id);

/* Makes a directory hold just these, and keeps those that it holds already. A moved entry's parent
 * may have a greater id, and so come later. */
MUST_USE status directory_restore(directory *entries, StoredEntry *const *all, size_t count,
                                  uint64_t next_id);
