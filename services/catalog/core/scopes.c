/* What a credential for an object covers. */
#include "lib/vending/cloud.h"
#include "lib/vending/systems/s3.h"
#include "services/catalog/core/assets.h"
#include "services/catalog/core/authorization.h"
#include "services/catalog/core/locations.h"
#include "services/catalog/core/placement.h"
#include "services/catalog/core/reads.h"

static status find_object(const open_catalog *catalog, const state *current,
                          const ApiGetStorageAccessRequest *in, const StoredEntry **out) {
    switch (in->object_case) {
    case API_GET_STORAGE_ACCESS_REQUEST__OBJECT_TABLE:
        return see_member(catalog, current, STORED_ENTRY__KIND_TABLE, in->table, out);
    case API_GET_STORAGE_ACCESS_REQUEST__OBJECT_FILESET:
        return see_member(catalog, current, STORED_ENTRY__KIND_FILESET, in->fileset, out);
    case API_GET_STORAGE_ACCESS_REQUEST__OBJECT_MODEL_VERSION:
        return see_model_version(catalog, current, in->model_version, out);
    default:
        return FAIL(INVALID_ARGUMENT, "name a table, a fileset or a version of a model");
    }
}

static status choose_location(arena *memory, const StoredEntry *entry, const char *name,
                              text_list *out) {
    properties named = {0};
    if (entry->kind_case == STORED_ENTRY__KIND_FILESET) {
        named = PROTO_MAP(memory, entry->fileset, locations);
    } else if (entry->kind_case == STORED_ENTRY__KIND_MODEL_VERSION) {
        named = PROTO_MAP(memory, entry->model_version, uris);
    }
    const char *chosen = properties_get(named, name);
    REQUIRE(chosen != NULL, INVALID_ARGUMENT, "the object has no location named `%s`", name);
    *out = (text_list){0};
    if (uri_is_storage_location(chosen)) {
        ARENA_PUSH(memory, out->items, out->count, chosen);
    }
    return OK;
}

status object_scope(core_request request, const ApiGetStorageAccessRequest *in,
                    vending_scope *out) {
    open_catalog catalog;
    const state *current = NULL;
    const StoredEntry *entry = NULL;
    TRY(open_and_read(request, in->catalog, &catalog, &current));
    TRY(find_object(&catalog, current, in, &entry));
    store_access access = catalog_file_access(&catalog, current, request.memory);
    bool may_write =
        standing_may_write(standing_of(&catalog.rights, &current->entries, entry), entry);
    *out = (vending_scope){access.catalog_uuid, access.catalog_properties, request.who->name,
                           entry_locations(request.memory, entry), may_write && !in->read_only};
    return text_is_empty(in->location_name)
               ? OK
               : choose_location(request.memory, entry, in->location_name, &out->locations);
}

status object_access(core_request request, const ApiGetStorageAccessRequest *in,
                     storage_access_list *out) {
    vending_scope scope;
    TRY(object_scope(request, in, &scope));
    vending_source vendor = vending_through(request.core->cloud);
    vended_credentials vended = {&(vended_credential){0}, 1};
    bool is_table = in->object_case == API_GET_STORAGE_ACCESS_REQUEST__OBJECT_TABLE;
    TRY(is_table
            ? vending_get_credential(vendor, request.call, request.memory, &scope, vended.items)
            : vending_get_credentials(vendor, request.call, request.memory, &scope, &vended));
    *out = (storage_access_list){ARENA_ARRAY(request.memory, storage_access, vended.count),
                                 vended.count};
    for (size_t i = 0; i < vended.count; i++) {
        audit_credential(request, &scope, &vended.items[i]);
        const char *url = is_table ? scope.locations.items[0] : vended.items[i].prefix;
        out->items[i] = (storage_access){
            scope, vending_client_config(request.memory, scope.catalog_properties, url),
            vended.items[i]};
    }
    return OK;
}

/* It gives no more than staging a table at those locations would. */
status table_staged_access(core_request request, const char *catalog, const ApiIdentifier *name,
                           text_list locations, storage_access *out) {
    open_catalog opened;
    const state *current = NULL;
    TRY(catalog_open(request, catalog, &opened));
    TRY(catalog_read(&opened, READ_CURRENT, &current));
    const reply_needs needs = {.credential = true};
    if (rights_see(&opened.rights, &current->entries, lookup_relation(current, name))) {
        loaded_relation loaded;
        TRY(relation_load_from(&opened, current, RELATION_TABLE, name, needs, &loaded));
        *out = loaded.access;
    } else {
        TRY(authorize_creation(&opened, current, STORED_ENTRY__KIND_TABLE, name));
        TRY(find_free_place(current, STORED_ENTRY__KIND_TABLE, name, &(const StoredEntry *){NULL}));
        TRY(check_locations(request.core, locations));
        TRY(check_placement(&opened, current, NULL, locations));
        store_access access = catalog_file_access(&opened, current, request.memory);
        TRY(find_storage_access(request, &access, locations, needs, out));
    }
    audit_credential(request, &out->scope, &out->credential);
    return OK;
}

status access_sign_request(core_request request, const storage_access *access,
                           const s3_client_request *asked, signed_request *out) {
    const vending_scope *scope = &access->scope;
    const char *provider = access->credential.type;
    REQUIRE(provider != NULL && text_equal(provider, S3_SIGNING_PROVIDER), PERMISSION_DENIED,
            "the table is not served by the credential provider `" S3_SIGNING_PROVIDER "`");
    s3_client_scope allowed = {.locations = scope->locations, .may_write = scope->may_write};
    storage_request admitted;
    TRY(s3_site_from_config(request.memory, access->credential.config, &allowed.site));
    TRY(status_wrap(s3_client_request_admit(request.memory, &allowed, asked, &admitted),
                    "Cannot sign the request"));
    return cloud_sign(request.core->cloud, request.call, request.memory, scope->catalog_uuid,
                      scope->catalog_properties, &admitted, out);
}
