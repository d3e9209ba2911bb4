/* A catalog is a root and a name in the registry. The root is written first, and tombstoned first,
 * so a name never leads to nothing. */
#include "lib/base/log.h"
#include "lib/store/layout.h"
#include "services/catalog/core/locations.h"
#include "services/catalog/core/placement.h"
#include "services/catalog/core/reads.h"
#include "services/catalog/core/registry.h"
#include "services/catalog/core/warehouses.h"

StoredEntry *catalog_own_entry(arena *memory, const char *author, const char *comment,
                               properties settings) {
    StoredEntry *entry = entry_new(memory, author, NO_PARENT, "");
    entry->id = CATALOG_ENTRY_ID;
    entry->comment = comment;
    PROTO_SET_MAP(memory, entry, properties, settings);
    entry->kind_case = STORED_ENTRY__KIND_CATALOG;
    entry->catalog = PROTO_NEW(memory, StoredCatalogEntry);
    return entry;
}

StoredEntry *catalog_name_entry(arena *memory, const StoredEntry *metalake, const char *name,
                                uuid id) {
    StoredEntry *entry = entry_new(memory, "", metalake->id, name);
    entry->kind_case = STORED_ENTRY__KIND_CATALOG_NAME;
    entry->catalog_name = PROTO_NEW(memory, StoredCatalogNameEntry);
    entry->catalog_name->uuid = proto_bytes(arena_copy(memory, SLICE_OF(id)));
    return entry;
}

/* Scripts written for Gravitino name a database, which is harmless. */
static text_list warnings_about(arena *memory, properties settings) {
    static const char *const unused[] = {"catalog-backend", "uri"};
    text_list warnings = {0};
    for (size_t i = 0; i < COUNT_OF(unused); i++) {
        if (properties_get(settings, unused[i]) != NULL) {
            ARENA_PUSH(memory, warnings.items, warnings.count,
                       arena_printf(memory,
                                    "`%s` has no effect: no such backend is used, and the "
                                    "catalog's state is in Growler's store",
                                    unused[i]));
        }
    }
    for (size_t i = 0; i < settings.count; i++) {
        const char *meant = settings_nearest_key(memory, settings.items[i].key);
        if (meant != NULL) {
            ARENA_PUSH(memory, warnings.items, warnings.count,
                       arena_printf(memory, "`%s` has no effect; did you mean `%s`?",
                                    settings.items[i].key, meant));
        }
    }
    return warnings;
}

static void log_warnings(const ApiCatalog *catalog) {
    for (size_t i = 0; i < catalog->n_warnings; i++) {
        log_warning("catalog %s.%s: %s", catalog->metalake, catalog->name, catalog->warnings[i]);
    }
}

static ApiCatalog *describe(const open_catalog *catalog, const state *current) {
    arena *memory = catalog->request.memory;
    const StoredEntry *own = directory_get(&current->entries, CATALOG_ENTRY_ID);
    ApiCatalog *shown = PROTO_NEW(memory, ApiCatalog);
    shown->metalake = catalog->registered.metalake->name;
    shown->name = catalog->registered.entry->name;
    shown->uuid = catalog->uuid_text;
    shown->comment = own->comment;
    PROTO_SET_MAP(memory, shown, properties,
                  vending_public_properties(memory, PROTO_MAP(memory, own, properties)));
    shown->warehouse = catalog_warehouse(catalog, current, memory);
    shown->position = current->position;
    shown->audit = entry_audit(memory, own);
    shown->type = text_is_empty(own->catalog->type) ? "relational" : own->catalog->type;
    shown->provider = own->catalog->provider;
    text_list warnings = warnings_about(memory, PROTO_MAP(memory, own, properties));
    PROTO_SET_TEXTS(shown, warnings, warnings);
    return shown;
}

status catalog_get(core_request request, const char *catalog, ApiCatalog **out) {
    open_catalog opened;
    const state *current = NULL;
    TRY(catalog_open(request, catalog, &opened));
    TRY(catalog_read(&opened, READ_CURRENT, &current));
    *out = describe(&opened, current);
    return OK;
}

typedef struct {
    core_request request;
    rights held;
} viewer;

/* A catalog's grants are in its root. One that can't be read is left out. */
static bool shows_catalog(const void *context, const StoredEntry *entry) {
    const viewer *self = context;
    if (self->held.is_unlimited) {
        return true;
    }
    const char *name =
        arena_printf(self->request.memory, "%s.%s", self->held.metalake->name, entry->name);
    SCOPED(status_release)
    status read = open_and_read(self->request, name, &(open_catalog){0}, &(const state *){NULL});
    return !failed(read);
}

status catalog_list(core_request request, const char *metalake, page_request page, name_page *out) {
    viewer caller = {.request = request};
    entry_page found;
    TRY(registry_read_rights(request, metalake, &caller.held));
    TRY(list_entries(request.memory, caller.held.registry, caller.held.metalake->id,
                     STORED_ENTRY__KIND_CATALOG_NAME, page, (entry_filter){shows_catalog, &caller},
                     &found));
    *out = found.page;
    return call_check(request.call);
}

/* Without their values, which may be secrets. */
static json_t *keys_to_json(properties all) {
    json_t *keys = json_array();
    for (size_t i = 0; i < all.count; i++) {
        json_array_append_new(keys, json_string(all.items[i].key));
    }
    return keys;
}

static status read_owned(open_catalog *catalog, const state **out) {
    TRY(catalog_read(catalog, READ_CURRENT, out));
    return require_ownership(&catalog->rights, &(*out)->entries, state_catalog(*out));
}

/* Checks the properties that a catalog is to have, and seals the secrets among them. */
static status prepare_properties(core_request request, const char *catalog_uuid,
                                 properties previous, properties next, properties *out) {
    TRY(settings_check(next));
    TRY(vending_check_properties(next));
    TRY(check_allowed_locations(next));
    const char *database = properties_get(next, "uri");
    REQUIRE(database == NULL || strcasestr(database, "password=") == NULL, INVALID_ARGUMENT,
            "Invalid property `uri`: it holds a password, and has no effect. Leave it out");
    const char *warehouse = properties_get(next, "warehouse");
    const char *before = properties_get(previous, "warehouse");
    if (warehouse != NULL && (before == NULL || !text_equal(before, warehouse))) {
        TRY(status_wrap(check_file_root(request.core, warehouse), "`warehouse`"));
        TRY(status_wrap(check_metadata_folder(request.core, warehouse), "`warehouse`"));
        TRY(status_wrap(layout_check_folder(warehouse), "`warehouse`"));
    }
    return vending_seal_properties(request.core->cloud, request.call, request.memory, catalog_uuid,
                                   previous, next, out);
}

status catalog_write_root(core_request request, uuid id, uuid incarnation,
                          const StoredEntry *own_entry) {
    store_access access = {.cloud = request.core->cloud, .call = request.call};
    const char *url = layout_root(request.memory, request.core->store_url, id);
    TRY(store_ensure_file(&access, url,
                          root_create(request.memory, OBJECT_ROOT, id, incarnation, own_entry)));
    slice stored;
    object_header header;
    TRY(store_read_file(&access, url, 0, request.memory, &stored));
    TRY(status_wrap(object_header_read(stored, &header, &(framed){0}), "%s", url));
    REQUIRE(uuid_equal(header.incarnation, incarnation), ALREADY_EXISTS,
            "the uuid %s belongs to another catalog, or did", uuid_format(id).text);
    return OK;
}

typedef struct {
    const ApiCreateCatalogRequest *in;
    uuid id;
    core_request request;
} creation;

static status build_name(void *context, const state *registry, arena *memory,
                         StoredRecord *record) {
    const creation *wanted = context;
    const ApiCreateCatalogRequest *in = wanted->in;
    rights held;
    TRY(rights_in(wanted->request, registry, in->metalake, &held));
    REQUIRE_IN_METALAKE(&held, CREATE_CATALOG);
    TRY(registry_check_free(registry, held.metalake->id, STORED_ENTRY__KIND_CATALOG_NAME,
                            in->name));
    StoredEntry *entry = catalog_name_entry(memory, held.metalake, in->name, wanted->id);
    const char *warehouse = properties_get(PROTO_MAP(memory, in, properties), "warehouse");
    if (warehouse != NULL) {
        TRY(check_outside_other_warehouses(wanted->request.core, registry, wanted->id, warehouse));
        PROTO_PUSH(memory, entry->catalog_name, warehouses, warehouse);
    }
    record_create(memory, registry, record, entry);
    return OK;
}

static status write_root_and_name(core_request request, creation *wanted, uuid incarnation,
                                  request_key key) {
    const ApiCreateCatalogRequest *in = wanted->in;
    properties sealed;
    TRY(prepare_properties(request, uuid_format(wanted->id).text, (properties){0},
                           PROTO_MAP(request.memory, in, properties), &sealed));
    StoredEntry *own = catalog_own_entry(request.memory, author_of(request), in->comment, sealed);
    own->catalog->type = in->type;
    own->catalog->provider = in->provider;
    TRY(catalog_write_root(request, wanted->id, incarnation, own));
    status named = commit_here(request, journals_registry(request.core->journals),
                               (commit_order){.build = build_name, .context = wanted, .key = key},
                               request.memory, &(commit_receipt){0});
    /* With a key, the root may be that of an earlier attempt whose outcome has been forgotten. */
    if (!key.present && request_refusal_is_final(named.reason)) {
        store_access access = {.cloud = request.core->cloud, .call = request.call};
        log_failure("removing a root that got no name",
                    store_delete(&access,
                                 layout_root(request.memory, request.core->store_url, wanted->id)));
    }
    return named;
}

status catalog_create(core_request request, const ApiCreateCatalogRequest *in, ApiCatalog **out) {
    AUDIT_CHANGE(request, "create_catalog",
                 json_pack("{ss ss so}", "metalake", in->metalake, "catalog", in->name, "set",
                           keys_to_json(PROTO_MAP(request.memory, in, properties))));
    rights held;
    TRY(check_plain_name("catalog", in->name));
    TRY(registry_read_rights(request, in->metalake, &held));
    REQUIRE_IN_METALAKE(&held, CREATE_CATALOG);
    request_key key;
    TRY(request_key_of(request, in->request_id, (const ProtobufCMessage *[]){&in->base}, 1, &key));
    /* A retry derives the same ids, and so recognises the root of its first attempt. */
    uuid incarnation = uuid_random();
    if (key.present) {
        memcpy(incarnation.bytes, key.hash, sizeof incarnation.bytes);
        incarnation = uuid_derive(incarnation, SLICE_OF(key.fingerprint));
    }
    creation wanted = {in, uuid_derive(incarnation, slice_of_text("catalog")), request};
    REQUIRE(text_is_empty(in->uuid) || uuid_parse(in->uuid, &wanted.id), INVALID_ARGUMENT,
            "`uuid` is not a UUID: %s", in->uuid);
    /* It stands for "no catalog", as in the folder of all warehouses. */
    REQUIRE(!uuid_equal(wanted.id, (uuid){0}), INVALID_ARGUMENT, "`uuid` cannot be all zeros");

    /* Looking also frees the name of a catalog that was left half dropped. */
    const char *name = arena_printf(request.memory, "%s.%s", in->metalake, in->name);
    SCOPED(status_release) status existing = catalog_get(request, name, out);
    if (!failed(existing)) {
        REQUIRE(key.present && text_equal((*out)->uuid, uuid_format(wanted.id).text),
                ALREADY_EXISTS, "Catalog already exists: %s", in->name);
    } else if (existing.reason != REASON_CATALOG_NOT_FOUND) {
        return TAKE(existing);
    }
    TRY(write_root_and_name(request, &wanted, incarnation, key));
    TRY(after_commit(catalog_get(request, name, out)));
    log_warnings(*out);
    return OK;
}

typedef struct {
    const open_catalog *catalog;
    const ApiUpdateCatalogRequest *in;
    properties previous;
    properties next;
} alteration;

static status build_update(void *context, const state *current, arena *memory,
                           StoredRecord *record) {
    const alteration *wanted = context;
    const StoredEntry *old = state_catalog(current);
    REQUIRE(old != NULL && properties_equal(PROTO_MAP(memory, old, properties), wanted->previous),
            CONTENDED, "the catalog changed meanwhile");
    TRY(require_ownership(&wanted->catalog->rights, &current->entries, old));
    StoredEntry *entry = entry_revise(memory, author_of(wanted->catalog->request), old);
    PROTO_SET_MAP(memory, entry, properties, wanted->next);
    if (wanted->in->new_comment_case != API_UPDATE_CATALOG_REQUEST__NEW_COMMENT__NOT_SET) {
        entry->comment = wanted->in->comment;
    }
    if (!properties_equal(wanted->previous, wanted->next) ||
        !text_equal(entry->comment, old->comment)) {
        record_put(memory, record, entry);
    }
    return OK;
}

/* Sealing calls the vendor, so it is done beforehand, and again if the properties move. */
static status try_update(open_catalog *catalog, const ApiUpdateCatalogRequest *in, request_key key,
                         ApiCatalog **out) {
    core_request request = catalog->request;
    const state *current = NULL;
    TRY(read_owned(catalog, &current));
    alteration wanted = {.catalog = catalog,
                         .in = in,
                         .previous = PROTO_MAP(request.memory, state_catalog(current), properties)};
    TRY(change_properties(request.memory, wanted.previous, in->properties, &wanted.next));
    TRY(prepare_properties(request, catalog->uuid_text, wanted.previous, wanted.next,
                           &wanted.next));
    if (in->reseal) {
        TRY(vending_reseal_properties(request.core->cloud, request.call, request.memory,
                                      wanted.next, &wanted.next));
    }
    const char *warehouse = properties_get(wanted.next, "warehouse");
    if (warehouse != NULL &&
        !text_list_has(PROTO_TEXTS(catalog->registered.entry->catalog_name, warehouses),
                       warehouse)) {
        TRY(warehouse_claim(catalog, warehouse));
    }
    commit_receipt receipt;
    TRY(commit_here(request, catalog->log,
                    (commit_order){.build = build_update, .context = &wanted, .key = key},
                    request.memory, &receipt));
    *out = describe(catalog, receipt.state);
    log_warnings(*out);
    return OK;
}

status catalog_update(core_request request, const ApiUpdateCatalogRequest *in, ApiCatalog **out) {
    const ApiPropertyChanges *changes =
        in->properties != NULL ? in->properties : PROTO_NEW(request.memory, ApiPropertyChanges);
    AUDIT_CHANGE(request, "update_catalog",
                 json_pack("{ss so so sb}", "catalog", in->catalog, "set",
                           keys_to_json(PROTO_MAP(request.memory, changes, set)), "remove",
                           json_from_texts(PROTO_TEXTS(changes, remove)), "reseal", in->reseal));
    request_key key;
    open_catalog catalog;
    TRY(request_key_of(request, in->request_id, (const ProtobufCMessage *[]){&in->base}, 1, &key));
    TRY(catalog_open(request, in->catalog, &catalog));
    status result = OK;
    do {
        status_release(result);
        result = try_update(&catalog, in, key, out);
    } while (result.reason == REASON_CONTENDED);
    return result;
}

/* Its owner is in its root, which can't be read while the registry is being written. */
typedef struct {
    core_request request;
    const ApiRenameCatalogRequest *in;
    uint64_t owned_id; /* 0 if it was not found. */
} renaming;

static status begin_rename(renaming *wanted) {
    open_catalog catalog;
    TRY(core_read_registry(wanted->request, &(const state *){NULL}));
    TRY(catalog_open(wanted->request, wanted->in->catalog, &catalog));
    TRY(read_owned(&catalog, &(const state *){NULL}));
    wanted->owned_id = catalog.registered.entry->id;
    return OK;
}

static status build_rename(void *context, const state *registry, arena *memory,
                           StoredRecord *record) {
    const renaming *wanted = context;
    const ApiRenameCatalogRequest *in = wanted->in;
    const char *name = text_is_empty(in->catalog) ? DEFAULT_CATALOG : in->catalog;
    registered_catalog found;
    TRY(find_registered_catalog(wanted->request, registry, name, &(rights){0}, &found));
    REQUIRE(found.entry->id == wanted->owned_id, CATALOG_NOT_FOUND, "Catalog does not exist: %s",
            name);
    TRY(check_plain_name("catalog", in->new_name));
    TRY(registry_check_free(registry, found.metalake->id, STORED_ENTRY__KIND_CATALOG_NAME,
                            in->new_name));
    StoredEntry *entry = entry_revise(memory, author_of(wanted->request), found.entry);
    entry->name = in->new_name;
    record_put(memory, record, entry);
    return OK;
}

status catalog_check_rename(core_request request, const ApiRenameCatalogRequest *in) {
    renaming wanted = {request, in, 0};
    const state *registry = NULL;
    TRY(begin_rename(&wanted));
    TRY(core_recent_registry(request, &registry));
    return build_rename(&wanted, registry, request.memory, PROTO_NEW(request.memory, StoredRecord));
}

status catalog_rename(core_request request, const ApiRenameCatalogRequest *in) {
    AUDIT_CHANGE(request, "rename_catalog",
                 json_pack("{ss ss}", "catalog", in->catalog, "new_name", in->new_name));
    renaming wanted = {request, in, 0};
    commit_order order = {.build = build_rename, .context = &wanted};
    TRY(request_key_of(request, in->request_id, (const ProtobufCMessage *[]){&in->base}, 1,
                       &order.key));
    /* A retry finds no catalog of the old name, and is answered by its key. */
    SCOPED(status_release) status began = begin_rename(&wanted);
    TRY(began.reason == REASON_CATALOG_NOT_FOUND ? OK : TAKE(began));
    return registry_submit(request, order, &(commit_receipt){0});
}

static status build_release(void *context, const state *registry, arena *memory,
                            StoredRecord *record) {
    const StoredEntry *entry = context;
    if (directory_get(&registry->entries, entry->id) != NULL) {
        record_remove(memory, record, entry->id);
    }
    return OK;
}

status catalog_release_name(core_request request, const registered_catalog *dropped) {
    return commit_here(request, journals_registry(request.core->journals),
                       (commit_order){.build = build_release, .context = (void *)dropped->entry},
                       request.memory, &(commit_receipt){0});
}

static size_t count_pending_purges(const state *current) {
    size_t count = 0;
    directory_walk walk = directory_children(&current->entries, CATALOG_ENTRY_ID,
                                             STORED_ENTRY__KIND_DROPPED_TABLE, "");
    for (const StoredEntry *entry; (entry = directory_next(&walk)) != NULL;) {
        const StoredDroppedTableEntry *dropped = entry->dropped_table;
        count += dropped->wants_purge && (dropped->purge == NULL || !dropped->purge->finished);
    }
    return count;
}

static status build_tombstone(void *context, const state *current, arena *memory,
                              StoredRecord *record) {
    const registry_order *order = context;
    const ApiDropCatalogRequest *in = order->in;
    const StoredEntry *old = state_catalog(current);
    REQUIRE(old != NULL, CATALOG_NOT_FOUND, "Catalog does not exist: %s", in->catalog);
    REQUIRE(in->force || !directory_has_live_children(&current->entries, CATALOG_ENTRY_ID),
            NOT_EMPTY, "Catalog %s is not empty: drop its namespaces first, or force the drop",
            in->catalog);
    REQUIRE(in->force || count_pending_purges(current) == 0, NOT_EMPTY,
            "Catalog %s has dropped tables that are yet to be purged (%zu): set "
            "`growler.undrop.retention-ms` to 0 and wait for the compactor, or force the drop and "
            "leave their files",
            in->catalog, count_pending_purges(current));
    StoredEntry *entry = entry_revise(memory, author_of(order->request), old);
    entry->catalog = PROTO_NEW(memory, StoredCatalogEntry);
    entry->catalog->dropped = true;
    record_put(memory, record, entry);
    return OK;
}

status catalog_drop(core_request request, const ApiDropCatalogRequest *in) {
    REQUIRE(!text_is_empty(in->catalog), INVALID_ARGUMENT, "name the catalog to drop");
    AUDIT_CHANGE(request, "drop_catalog", json_pack("{ss}", "catalog", in->catalog));
    /* A name that has just moved must not drop the catalog that had it. */
    TRY(core_read_registry(request, &(const state *){NULL}));
    open_catalog catalog;
    TRY(catalog_open(request, in->catalog, &catalog));
    TRY(read_owned(&catalog, &(const state *){NULL}));
    TRY(commit_here(
        request, catalog.log,
        (commit_order){.build = build_tombstone, .context = &(registry_order){request, in}},
        request.memory, &(commit_receipt){0}));
    return after_commit(catalog_release_name(request, &catalog.registered));
}
