#include "services/catalog/core/entries.h"

#include <ctype.h>
#include <sodium.h>

#include "lib/base/clock.h"

enum { PLAIN_NAME_BYTES_MAX = 128, NAME_BYTES_MAX = 1024, NAMESPACE_LEVELS_MAX = 32 };

status check_plain_name(const char *what, const char *name) {
    REQUIRE(!text_is_empty(name), INVALID_ARGUMENT, "a %s needs a name", what);
    REQUIRE(strlen(name) <= PLAIN_NAME_BYTES_MAX, LIMIT_EXCEEDED,
            "a %s's name is longer than the limit of %d bytes", what, PLAIN_NAME_BYTES_MAX);
    for (const char *at = name; *at != '\0'; at++) {
        REQUIRE(isalnum((uint8_t)*at) || *at == '_' || *at == '-', INVALID_ARGUMENT,
                "Invalid %s name `%s`: use letters, digits, `_` and `-`", what, name);
    }
    return OK;
}

status check_name(const char *what, const char *name) {
    REQUIRE(!text_is_empty(name), INVALID_ARGUMENT, "Invalid %s: it is empty", what);
    REQUIRE(strlen(name) <= NAME_BYTES_MAX, LIMIT_EXCEEDED,
            "Invalid %s: it is longer than the limit of %d bytes", what, NAME_BYTES_MAX);
    REQUIRE(!text_has_control(name), INVALID_ARGUMENT, "Invalid %s: it holds a control character",
            what);
    return OK;
}

status check_principal_name(const char *name) {
    TRY(check_name("principal's name", name));
    REQUIRE(!text_equal(name, ANONYMOUS), INVALID_ARGUMENT,
            "no principal can be named `" ANONYMOUS "`");
    return OK;
}

status check_namespace_depth(size_t levels) {
    REQUIRE(levels <= NAMESPACE_LEVELS_MAX, LIMIT_EXCEEDED,
            "Invalid namespace: it has more than the limit of %d levels", NAMESPACE_LEVELS_MAX);
    return OK;
}

status check_namespace_name(text_list levels) {
    REQUIRE(levels.count > 0, INVALID_ARGUMENT, "Invalid namespace: it is empty");
    TRY(check_namespace_depth(levels.count));
    for (size_t i = 0; i < levels.count; i++) {
        TRY(check_name("namespace level", levels.items[i]));
    }
    return OK;
}

status check_relation_name(const ApiIdentifier *name) {
    REQUIRE(name != NULL, INVALID_ARGUMENT, "the identifier is missing");
    return check_name("name", name->name);
}

const char *display_namespace(arena *memory, text_list levels) {
    return text_join(memory, levels, ".");
}

const char *display_relation(arena *memory, const ApiIdentifier *name) {
    return arena_printf(memory, "%s%s%s", display_namespace(memory, PROTO_TEXTS(name, namespace_)),
                        name->n_namespace_ == 0 ? "" : ".", name->name);
}

static const struct {
    const char *title;
    reason not_found;
} kinds[] = {
    [STORED_ENTRY__KIND_METALAKE] = {"Metalake", REASON_METALAKE_NOT_FOUND},
    [STORED_ENTRY__KIND_CATALOG_NAME] = {"Catalog", REASON_CATALOG_NOT_FOUND},
    [STORED_ENTRY__KIND_CATALOG] = {"Catalog", REASON_CATALOG_NOT_FOUND},
    [STORED_ENTRY__KIND_NAMESPACE] = {"Namespace", REASON_NAMESPACE_NOT_FOUND},
    [STORED_ENTRY__KIND_USER] = {"User", REASON_DEFINITION_NOT_FOUND},
    [STORED_ENTRY__KIND_GROUP] = {"Group", REASON_DEFINITION_NOT_FOUND},
    [STORED_ENTRY__KIND_ROLE] = {"Role", REASON_DEFINITION_NOT_FOUND},
    [STORED_ENTRY__KIND_TAG] = {"Tag", REASON_DEFINITION_NOT_FOUND},
    [STORED_ENTRY__KIND_POLICY] = {"Policy", REASON_DEFINITION_NOT_FOUND},
    [STORED_ENTRY__KIND_TABLE] = {"Table", REASON_TABLE_NOT_FOUND},
    [STORED_ENTRY__KIND_DROPPED_TABLE] = {"Dropped table", REASON_TABLE_NOT_FOUND},
    [STORED_ENTRY__KIND_VIEW] = {"View", REASON_VIEW_NOT_FOUND},
    [STORED_ENTRY__KIND_FILESET] = {"Fileset", REASON_FILESET_NOT_FOUND},
    [STORED_ENTRY__KIND_MODEL] = {"Model", REASON_MODEL_NOT_FOUND},
    [STORED_ENTRY__KIND_MODEL_VERSION] = {"Model version", REASON_MODEL_VERSION_NOT_FOUND},
};

const char *kind_title(StoredEntry__KindCase kind) {
    return kinds[kind].title;
}

StoredEntry__KindCase relation_entry_kind(relation_kind kind) {
    return kind == RELATION_TABLE ? STORED_ENTRY__KIND_TABLE : STORED_ENTRY__KIND_VIEW;
}

ApiAudit *entry_audit(arena *memory, const StoredEntry *entry) {
    ApiAudit *audit = PROTO_NEW(memory, ApiAudit);
    audit->creator = text_is_empty(entry->creator) ? ANONYMOUS : entry->creator;
    audit->create_time_ms = entry->create_time_ms;
    audit->updater = text_is_empty(entry->updater) ? ANONYMOUS : entry->updater;
    audit->update_time_ms = entry->update_time_ms;
    return audit;
}

const StoredEntry *lookup_namespace(const state *current, text_list levels) {
    const StoredEntry *entry = directory_get(&current->entries, CATALOG_ENTRY_ID);
    for (size_t i = 0; entry != NULL && i < levels.count; i++) {
        entry = directory_find(&current->entries, entry->id, GROUP_NAMESPACES, levels.items[i]);
    }
    return entry;
}

const StoredEntry *lookup_member(const state *current, StoredEntry__KindCase kind,
                                 const ApiIdentifier *name) {
    const StoredEntry *parent = lookup_namespace(current, PROTO_TEXTS(name, namespace_));
    return parent == NULL
               ? NULL
               : directory_find(&current->entries, parent->id, name_group_of(kind), name->name);
}

const StoredEntry *lookup_relation(const state *current, const ApiIdentifier *name) {
    return lookup_member(current, STORED_ENTRY__KIND_TABLE, name);
}

static status namespace_missing(text_list levels) {
    SCOPED(arena_release) arena scratch = {0};
    return FAIL(NAMESPACE_NOT_FOUND, "Namespace does not exist: %s",
                levels.count == 0 ? "(none was named)" : display_namespace(&scratch, levels));
}

static status member_missing(StoredEntry__KindCase kind, const ApiIdentifier *name) {
    SCOPED(arena_release) arena scratch = {0};
    return (status){kinds[kind].not_found, status_message("%s does not exist: %s", kind_title(kind),
                                                          display_relation(&scratch, name))};
}

status find_namespace(const state *current, text_list levels, const StoredEntry **out) {
    *out = levels.count == 0 ? NULL : lookup_namespace(current, levels);
    return *out != NULL ? OK : namespace_missing(levels);
}

status find_member(const state *current, StoredEntry__KindCase kind, const ApiIdentifier *name,
                   const StoredEntry **out) {
    REQUIRE(name != NULL, INVALID_ARGUMENT, "the identifier is missing");
    *out = lookup_member(current, kind, name);
    return *out != NULL && (*out)->kind_case == kind ? OK : member_missing(kind, name);
}

status see_catalog(const open_catalog *catalog, const state *current) {
    REQUIRE(rights_see(&catalog->rights, &current->entries,
                       directory_get(&current->entries, CATALOG_ENTRY_ID)),
            CATALOG_NOT_FOUND, "Catalog does not exist: %s", catalog->name);
    return OK;
}

status see_namespace(const open_catalog *catalog, const state *current, text_list levels,
                     const StoredEntry **out) {
    TRY(find_namespace(current, levels, out));
    return rights_see(&catalog->rights, &current->entries, *out) ? OK : namespace_missing(levels);
}

status see_member(const open_catalog *catalog, const state *current, StoredEntry__KindCase kind,
                  const ApiIdentifier *name, const StoredEntry **out) {
    TRY(find_member(current, kind, name, out));
    return rights_see(&catalog->rights, &current->entries, *out) ? OK : member_missing(kind, name);
}

status find_relation(const state *current, relation_kind kind, const ApiIdentifier *name,
                     const StoredEntry **out) {
    return find_member(current, relation_entry_kind(kind), name, out);
}

status find_free_place(const state *current, StoredEntry__KindCase kind, const ApiIdentifier *name,
                       const StoredEntry **namespace) {
    TRY(check_relation_name(name));
    TRY(find_namespace(current, PROTO_TEXTS(name, namespace_), namespace));
    const StoredEntry *taken = lookup_member(current, kind, name);
    SCOPED(arena_release) arena scratch = {0};
    REQUIRE(taken == NULL, ALREADY_EXISTS, "%s%s already exists: %s", kind_title(taken->kind_case),
            taken->kind_case == kind ? "" : " with same name", display_relation(&scratch, name));
    return OK;
}

/* A token is the last name of its page, so paging goes on through changes and across replicas. */
static status read_page_token(arena *memory, const char *token, const char **after) {
    size_t length = text_is_empty(token) ? 0 : strlen(token);
    uint8_t *name = ARENA_ARRAY(memory, uint8_t, length / 2 + 1);
    REQUIRE(length == 0 || sodium_hex2bin(name, length / 2, token, length, NULL, NULL, NULL) == 0,
            INVALID_ARGUMENT, "the page token is not one that this catalog gave out");
    *after = (const char *)name;
    return OK;
}

status list_entries(arena *memory, const state *current, uint64_t parent_id,
                    StoredEntry__KindCase kind, page_request page, entry_filter filter,
                    entry_page *out) {
    const char *after = NULL;
    TRY(read_page_token(memory, page.token, &after));
    *out = (entry_page){.page.next_token = ""};
    text_list *names = &out->page.names;
    size_t count = 0;
    directory_walk walk = directory_children(&current->entries, parent_id, kind, after);
    for (const StoredEntry *entry; (entry = directory_next(&walk)) != NULL;) {
        if (!filter.shows(filter.context, entry)) {
            continue;
        }
        if (page.size > 0 && count == page.size) {
            out->page.next_token = text_hex(memory, slice_of_text(after));
            break;
        }
        ARENA_PUSH(memory, out->entries, count, entry);
        ARENA_PUSH(memory, names->items, names->count, entry->name);
        after = entry->name;
    }
    return OK;
}

typedef struct {
    const rights *held;
    standing parent;
} vantage;

static bool is_seen(const void *context, const StoredEntry *entry) {
    const vantage *from = context;
    return standing_below(from->held, from->parent, entry).sees;
}

status list_seen(arena *memory, const rights *held, const state *current, const StoredEntry *parent,
                 StoredEntry__KindCase kind, page_request page, entry_page *out) {
    vantage from = {held, standing_of(held, &current->entries, parent)};
    return list_entries(memory, current, parent->id, kind, page, (entry_filter){is_seen, &from},
                        out);
}

StoredEntry *entry_new(arena *memory, const char *author, uint64_t parent_id, const char *name) {
    StoredEntry *entry = PROTO_NEW(memory, StoredEntry);
    entry->parent_id = parent_id;
    entry->name = name;
    entry->creator = entry->updater = author;
    entry->create_time_ms = entry->update_time_ms = clock_wall_ms();
    return entry;
}

StoredEntry *entry_revise(arena *memory, const char *author, const StoredEntry *old) {
    StoredEntry *entry = ARENA_NEW(memory, StoredEntry);
    *entry = *(const StoredEntry *)arena_hold(memory, shared_retain(old));
    entry->updater = author;
    entry->update_time_ms = MAX(clock_wall_ms(), old->update_time_ms);
    return entry;
}

status check_plain_properties(properties all) {
    SCOPED(arena_release) arena scratch = {0};
    for (size_t i = 0; i < all.count; i++) {
        const char *key = all.items[i].key;
        property_role role = settings_role(&scratch, key);
        REQUIRE(!text_equal(key, PROVIDERS_KEY) &&
                    !(role.system != NULL && (role.flags & SETTING_SECRET)),
                INVALID_ARGUMENT,
                "Invalid property `%s`: providers and their secrets are set on the catalog", key);
    }
    return OK;
}

status change_properties(arena *memory, properties old, const ApiPropertyChanges *changes,
                         properties *out) {
    *out = old;
    if (changes == NULL) {
        return OK;
    }
    properties set = PROTO_MAP(memory, changes, set);
    property *removals = ARENA_ARRAY(memory, property, changes->n_remove);
    for (size_t i = 0; i < changes->n_remove; i++) {
        removals[i].key = changes->remove[i];
        REQUIRE(properties_get(set, removals[i].key) == NULL, PROPERTY_CONFLICT,
                "Invalid property change: `%s` is both set and removed", removals[i].key);
    }
    *out = properties_merge(memory, properties_merge(memory, old, set),
                            properties_from(memory, removals, changes->n_remove));
    return OK;
}

void record_put(arena *memory, StoredRecord *record, StoredEntry *entry) {
    StoredDirectoryChange *change = PROTO_NEW(memory, StoredDirectoryChange);
    change->kind_case = STORED_DIRECTORY_CHANGE__KIND_PUT;
    change->put = entry;
    PROTO_PUSH(memory, record, directory, change);
}

void record_create(arena *memory, const state *current, StoredRecord *record, StoredEntry *entry) {
    entry->id = current->entries.next_id;
    for (size_t i = 0; i < record->n_directory; i++) {
        if (record->directory[i]->kind_case == STORED_DIRECTORY_CHANGE__KIND_PUT) {
            entry->id = MAX(entry->id, record->directory[i]->put->id + 1);
        }
    }
    record_put(memory, record, entry);
}

void record_remove(arena *memory, StoredRecord *record, uint64_t id) {
    StoredDirectoryChange *change = PROTO_NEW(memory, StoredDirectoryChange);
    change->kind_case = STORED_DIRECTORY_CHANGE__KIND_REMOVE_ID;
    change->remove_id = id;
    PROTO_PUSH(memory, record, directory, change);
}
