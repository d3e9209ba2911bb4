/* A catalog is a root and a name in the registry. The root is written first, and tombstoned first,
 * so a name never leads to nothing. */
#include "lib/base/log.h"
#include "lib/store/layout.h"
#include "services/catalog/core/locations.h"
#include "services/catalog/core/placement.h"
#include "services/catalog/core/registry.h"

StoredEntry *catalog_own_entry(arena *memory, const char *comment, properties settings) {
    StoredEntry *entry = entry_new(memory, NO_PARENT, "");
    entry->id = CATALOG_ENTRY_ID;
    entry->comment = comment;
    PROTO_SET_MAP(memory, entry, properties, settings);
    entry->kind_case = STORED_ENTRY__KIND_CATALOG;
    entry->catalog = PROTO_NEW(memory, StoredCatalogEntry);
    return entry;
}

StoredEntry *catalog_name_entry(arena *memory, const StoredEntry *metalake, const char *name,
                                uuid id) {
    StoredEntry *entry = entry_new(memory, metalake->id, name);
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

status catalog_list(core_request request, const char *metalake, page_request page, name_page *out) {
    const state *registry = NULL;
    const StoredEntry *parent = NULL;
    entry_page found;
    TRY(core_read_registry(request, &registry));
    TRY(registry_find_metalake(registry, metalake, &parent));
    TRY(list_entries(request.memory, registry, parent->id, STORED_ENTRY__KIND_CATALOG_NAME, page,
                     &found));
    *out = found.page;
    return OK;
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
    if (warehouse != NULL) {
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
} creation;

static status build_name(void *context, const state *registry, arena *memory,
                         StoredRecord *record) {
    const creation *wanted = context;
    const StoredEntry *metalake = NULL;
    TRY(registry_find_metalake(registry, wanted->in->metalake, &metalake));
    TRY(registry_check_free(registry, metalake->id, wanted->in->name));
    record_create(memory, registry, record,
                  catalog_name_entry(memory, metalake, wanted->in->name, wanted->id));
    return OK;
}

static status write_root_and_name(core_request request, creation *wanted, uuid incarnation,
                                  request_key key) {
    const ApiCreateCatalogRequest *in = wanted->in;
    properties sealed;
    TRY(prepare_properties(request, uuid_format(wanted->id).text, (properties){0},
                           PROTO_MAP(request.memory, in, properties), &sealed));
    StoredEntry *own = catalog_own_entry(request.memory, in->comment, sealed);
    own->catalog->type = in->type;
    own->catalog->provider = in->provider;
    TRY(catalog_write_root(request, wanted->id, incarnation, own));
    status named =
        journal_commit(journals_registry(request.core->journals), request.call,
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
    TRY(check_plain_name("catalog", in->name));
    request_key key;
    TRY(request_key_of(in->request_id, (const ProtobufCMessage *[]){&in->base}, 1, &key));
    /* A retry derives the same ids, and so recognises the root of its first attempt. */
    uuid incarnation = uuid_random();
    if (key.present) {
        memcpy(incarnation.bytes, key.hash, sizeof incarnation.bytes);
        incarnation = uuid_derive(incarnation, SLICE_OF(key.fingerprint));
    }
    creation wanted = {in, uuid_derive(incarnation, slice_of_text("catalog"))};
    REQUIRE(text_is_empty(in->uuid) || uuid_parse(in->uuid, &wanted.id), INVALID_ARGUMENT,
            "`uuid` is not a UUID: %s", in->uuid);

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
    StoredEntry *entry = entry_revise(memory, old);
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
    TRY(catalog_read(catalog, READ_CURRENT, &current));
    alteration wanted = {.in = in,
                         .previous = PROTO_MAP(request.memory, state_catalog(current), properties)};
    TRY(change_properties(request.memory, wanted.previous, in->properties, &wanted.next));
    TRY(prepare_properties(request, catalog->uuid_text, wanted.previous, wanted.next,
                           &wanted.next));
    commit_receipt receipt;
    TRY(journal_commit(catalog->log, request.call,
                       (commit_order){.build = build_update, .context = &wanted, .key = key},
                       request.memory, &receipt));
    *out = describe(catalog, receipt.state);
    log_warnings(*out);
    return OK;
}

status catalog_update(core_request request, const ApiUpdateCatalogRequest *in, ApiCatalog **out) {
    request_key key;
    open_catalog catalog;
    TRY(request_key_of(in->request_id, (const ProtobufCMessage *[]){&in->base}, 1, &key));
    TRY(catalog_open(request, in->catalog, &catalog));
    status result = OK;
    do {
        status_release(result);
        result = try_update(&catalog, in, key, out);
    } while (result.reason == REASON_CONTENDED);
    return result;
}

static status find_for_rename(const state *registry, const ApiRenameCatalogRequest *in,
                              registered_catalog *out) {
    TRY(registry_find_catalog(registry, in->catalog, out));
    TRY(check_plain_name("catalog", in->new_name));
    return registry_check_free(registry, out->metalake->id, in->new_name);
}

status catalog_check_rename(core_request request, const ApiRenameCatalogRequest *in) {
    const state *registry = NULL;
    TRY(core_read_registry(request, &registry));
    return find_for_rename(registry, in, &(registered_catalog){0});
}

static status build_rename(void *context, const state *registry, arena *memory,
                           StoredRecord *record) {
    const ApiRenameCatalogRequest *in = context;
    registered_catalog found;
    TRY(find_for_rename(registry, in, &found));
    StoredEntry *entry = entry_revise(memory, found.entry);
    entry->name = in->new_name;
    record_put(memory, record, entry);
    return OK;
}

status catalog_rename(core_request request, const ApiRenameCatalogRequest *in) {
    return registry_commit(request, build_rename, &in->base, in->request_id);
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
    return journal_commit(journals_registry(request.core->journals), request.call,
                          (commit_order){.build = build_release, .context = (void *)dropped->entry},
                          request.memory, &(commit_receipt){0});
}

static status build_tombstone(void *context, const state *current, arena *memory,
                              StoredRecord *record) {
    const ApiDropCatalogRequest *in = context;
    const StoredEntry *old = state_catalog(current);
    REQUIRE(old != NULL, CATALOG_NOT_FOUND, "Catalog does not exist: %s", in->catalog);
    REQUIRE(in->force || !directory_has_children(&current->entries, CATALOG_ENTRY_ID), NOT_EMPTY,
            "Catalog %s is not empty: drop its namespaces first, or force the drop", in->catalog);
    StoredEntry *entry = entry_revise(memory, old);
    entry->catalog = PROTO_NEW(memory, StoredCatalogEntry);
    entry->catalog->dropped = true;
    record_put(memory, record, entry);
    return OK;
}

status catalog_drop(core_request request, const ApiDropCatalogRequest *in) {
    REQUIRE(!text_is_empty(in->catalog), INVALID_ARGUMENT, "name the catalog to drop");
    /* A name that has just moved must not drop the catalog that had it. */
    TRY(core_read_registry(request, &(const state *){NULL}));
    open_catalog catalog;
    TRY(catalog_open(request, in->catalog, &catalog));
    TRY(catalog_read(&catalog, READ_CURRENT, &(const state *){NULL}));
    TRY(journal_commit(catalog.log, request.call,
                       (commit_order){.build = build_tombstone, .context = (void *)in},
                       request.memory, &(commit_receipt){0}));
    return after_commit(catalog_release_name(request, &catalog.registered));
}
