#include "services/catalog/core/reads.h"

#include "lib/base/log.h"
#include "services/catalog/core/locations.h"

status open_and_read(core_request request, const char *name, open_catalog *catalog,
                     const state **out) {
    TRY(catalog_open(request, name, catalog));
    return catalog_read(catalog, READ_PLAIN, out);
}

ApiNamespace *namespace_describe(arena *memory, text_list levels, const StoredEntry *entry) {
    ApiNamespace *shown = PROTO_NEW(memory, ApiNamespace);
    PROTO_SET_TEXTS(shown, levels, levels);
    PROTO_SET_MAP(memory, shown, properties, PROTO_MAP(memory, entry, properties));
    shown->audit = entry_audit(memory, entry);
    return shown;
}

status namespace_get(core_request request, const char *catalog, text_list levels,
                     ApiNamespace **out) {
    const state *current = NULL;
    const StoredEntry *entry = NULL;
    open_catalog opened;
    TRY(open_and_read(request, catalog, &opened, &current));
    TRY(see_namespace(&opened, current, levels, &entry));
    *out = namespace_describe(request.memory, levels, entry);
    return OK;
}

status namespace_list(core_request request, const char *catalog, text_list parent,
                      page_request page, ApiListNamespacesResponse *out) {
    arena *memory = request.memory;
    const state *current = NULL;
    open_catalog opened;
    TRY(open_and_read(request, catalog, &opened, &current));
    const StoredEntry *holder = state_catalog(current);
    if (parent.count > 0) {
        TRY(see_namespace(&opened, current, parent, &holder));
    }
    entry_page found;
    TRY(list_seen(memory, &opened.rights, current, holder, STORED_ENTRY__KIND_NAMESPACE, page,
                  &found));
    for (size_t i = 0; i < found.page.names.count; i++) {
        const StoredEntry *entry = found.entries[i];
        PROTO_PUSH(
            memory, out, namespaces,
            namespace_describe(memory, directory_path(memory, &current->entries, entry), entry));
    }
    out->next_page_token = found.page.next_token;
    return OK;
}

status member_list(core_request request, const char *catalog, StoredEntry__KindCase kind,
                   text_list levels, page_request page, name_page *out) {
    const state *current = NULL;
    const StoredEntry *holder = NULL;
    entry_page found;
    open_catalog opened;
    TRY(open_and_read(request, catalog, &opened, &current));
    TRY(see_namespace(&opened, current, levels, &holder));
    TRY(list_seen(request.memory, &opened.rights, current, holder, kind, page, &found));
    *out = found.page;
    return OK;
}

status relation_list(core_request request, const char *catalog, relation_kind kind,
                     text_list levels, page_request page, name_page *out) {
    return member_list(request, catalog, relation_entry_kind(kind), levels, page, out);
}

status relation_check_exists(core_request request, const char *catalog, relation_kind kind,
                             const ApiIdentifier *name) {
    const state *current = NULL;
    open_catalog opened;
    TRY(open_and_read(request, catalog, &opened, &current));
    return see_member(&opened, current, relation_entry_kind(kind), name,
                      &(const StoredEntry *){NULL});
}

static status check_list_kinds(const open_catalog *catalog, const state *current,
                               const loaded_relation *loaded) {
    if (loaded->table == NULL || !table_has_mixed_lists(loaded->table)) {
        return OK;
    }
    const char *name = display_relation(catalog->request.memory, loaded->name);
    REQUIRE(
        !current->settings.inline_strict, MISCONFIGURED,
        "Table %s has both inline and file manifest lists, which `fileio.catalog.inline.strict` "
        "refuses: remove the snapshots of one kind, or turn the setting off",
        name);
    core *self = catalog->request.core;
    uuid table = table_metadata_uuid(loaded->table);
    LOCK_SCOPE(&self->lock);
    if (tree_get(self->mixed_tables, SLICE_OF(table)) == NULL) {
        SCOPED(shared_release) const char *kept = shared_text(name);
        tree_put(&self->mixed_tables, SLICE_OF(table), kept);
        log_warning("table %s has both inline and file manifest lists", name);
    }
    return OK;
}

status relation_load_from(const open_catalog *catalog, const state *current, relation_kind kind,
                          const ApiIdentifier *name, reply_needs needs, loaded_relation *out) {
    arena *memory = catalog->request.memory;
    const StoredEntry *entry = NULL;
    TRY(see_member(catalog, current, relation_entry_kind(kind), name, &entry));
    needs.read_only =
        needs.read_only ||
        !standing_may_write(standing_of(&catalog->rights, &current->entries, entry), entry);
    const relation_head *head = state_head(current, entry->id);
    const relation *version = NULL;
    store_access access = catalog_file_access(catalog, current, memory);
    loaded_relation loaded = {.name = name,
                              .metadata_location = head->metadata_location,
                              .audit = entry_audit(memory, entry)};
    if (kind == RELATION_TABLE) {
        TRY(find_storage_access(catalog->request, &access, entry_locations(memory, entry), needs,
                                &loaded.access));
    }
    if (needs.metadata || needs.files) {
        TRY(journal_load(catalog->log, catalog->request.call, head, &version));
    }
    if (needs.metadata) {
        TRY(read_metadata(&access, memory, kind, version, &loaded));
        TRY(check_list_kinds(catalog, current, &loaded));
    }
    if (needs.files) {
        TRY(derived_ensure(catalog->request.core->derived,
                           (derived_source){&access, entry->id, version}));
    }
    *out = loaded;
    return OK;
}

status relation_load(core_request request, const char *catalog, relation_kind kind,
                     const ApiIdentifier *name, reply_needs needs, loaded_relation *out) {
    open_catalog opened;
    const state *current = NULL;
    TRY(open_and_read(request, catalog, &opened, &current));
    for (;;) {
        SCOPED(status_release)
        status result = relation_load_from(&opened, current, kind, name, needs, out);
        if (!failed(result)) {
            audit_credential(request, &out->access.scope, &out->access.credential);
        }
        if (result.reason == REASON_CONTENDED) {
            TRY(catalog_read(&opened, READ_CURRENT, &current));
            continue;
        }
        if (result.reason != REASON_FILE_NOT_FOUND) {
            return TAKE(result);
        }
        /* A commit since may have had the old file deleted. */
        const relation_head *missing = state_head(current, lookup_relation(current, name)->id);
        TRY(catalog_read(&opened, READ_CURRENT, &current));
        const StoredEntry *entry = lookup_relation(current, name);
        if (entry != NULL && text_equal(state_head(current, entry->id)->metadata_location,
                                        missing->metadata_location)) {
            return TAKE(result);
        }
    }
}
