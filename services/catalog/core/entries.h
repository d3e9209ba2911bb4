/* Naming, finding, listing and changing the entries of a directory. */
#pragma once

#include "lib/state/occupancy.h"
#include "services/catalog/core/core.h"

/* For a metalake or a catalog, whose names appear in paths and are joined by dots. */
MUST_USE status check_plain_name(const char *what, const char *name);
/* For what is about to be created. Looking up takes any name. */
MUST_USE status check_namespace_name(text_list levels);
MUST_USE status check_namespace_depth(size_t levels);
MUST_USE status check_name(const char *what, const char *name);
MUST_USE status check_principal_name(const char *name);
MUST_USE status check_relation_name(const ApiIdentifier *name);

/* `sales.europe.orders`, for messages. */
const char *display_namespace(arena *memory, text_list levels);
const char *display_relation(arena *memory, const ApiIdentifier *name);
/* Such as "Table". */
const char *kind_title(StoredEntry__KindCase kind);
StoredEntry__KindCase relation_entry_kind(relation_kind kind);

ApiAudit *entry_audit(arena *memory, const StoredEntry *entry);

/* The catalog's own entry for no levels. NULL if there is none. */
const StoredEntry *lookup_namespace(const state *current, text_list levels);
/* What has that name among those that a member of this kind competes with, or NULL. */
const StoredEntry *lookup_member(const state *current, StoredEntry__KindCase kind,
                                 const ApiIdentifier *name);
/* The table or the view of that name, or NULL. */
const StoredEntry *lookup_relation(const state *current, const ApiIdentifier *name);

/* These fail with the NOT_FOUND of their kind. */
MUST_USE status find_member(const state *current, StoredEntry__KindCase kind,
                            const ApiIdentifier *name, const StoredEntry **out);
MUST_USE status find_namespace(const state *current, text_list levels, const StoredEntry **out);
MUST_USE status find_relation(const state *current, relation_kind kind, const ApiIdentifier *name,
                              const StoredEntry **out);

/* The same for what a requester asks by name: what it may not see fails in just the same way. */
MUST_USE status see_catalog(const open_catalog *catalog, const state *current);
MUST_USE status see_namespace(const open_catalog *catalog, const state *current, text_list levels,
                              const StoredEntry **out);
MUST_USE status see_member(const open_catalog *catalog, const state *current,
                           StoredEntry__KindCase kind, const ApiIdentifier *name,
                           const StoredEntry **out);

/* Finds the namespace for a new member, and fails with ALREADY_EXISTS if its name is taken. */
MUST_USE status find_free_place(const state *current, StoredEntry__KindCase kind,
                                const ApiIdentifier *name, const StoredEntry **namespace);

typedef struct {
    const StoredEntry **entries;
    name_page page;
} entry_page;
typedef struct {
    bool (*shows)(const void *context, const StoredEntry *entry);
    const void *context;
} entry_filter;
MUST_USE status list_entries(arena *memory, const state *current, uint64_t parent_id,
                             StoredEntry__KindCase kind, page_request page, entry_filter filter,
                             entry_page *out);
/* Those of a parent's children that the requester sees. */
MUST_USE status list_seen(arena *memory, const rights *held, const state *current,
                          const StoredEntry *parent, StoredEntry__KindCase kind, page_request page,
                          entry_page *out);

/* Stamped with the time. The caller sets its kind, and record_create gives it an id. */
StoredEntry *entry_new(arena *memory, const char *author, uint64_t parent_id, const char *name);
/* A shallow copy to change, stamped with the time. */
StoredEntry *entry_revise(arena *memory, const char *author, const StoredEntry *old);

/* For anything but a catalog: refuses what belongs among its properties, where secrets are sealed.
 */
MUST_USE status check_plain_properties(properties all);

/* `changes` may be NULL. */
MUST_USE status change_properties(arena *memory, properties old, const ApiPropertyChanges *changes,
                                  properties *out);

/* `current` is the state that the record began from. */
void record_create(arena *memory, const state *current, StoredRecord *record, StoredEntry *entry);
void record_put(arena *memory, StoredRecord *record, StoredEntry *entry);
void record_remove(arena *memory, StoredRecord *record, uint64_t id);
