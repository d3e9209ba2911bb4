#include "services/catalog/gravitino_rest/alteration.h"
#include "services/catalog/gravitino_rest/handlers.h"

static json_t *catalog_to_json(const gravitino *self, const ApiCatalog *catalog) {
    /* Clients refuse a catalog with no provider. */
    const char *provider = !text_is_empty(catalog->provider)         ? catalog->provider
                           : text_equal(catalog->type, "relational") ? "lakehouse-iceberg"
                                                                     : catalog->type;
    json_t *shown = OBJECT_TO_JSON(self, catalog->name, catalog);
    json_object_set_new(shown, "type", json_string(catalog->type));
    json_object_set_new(shown, "provider", json_string(provider));
    return shown;
}

static status show(const gravitino *self, const ApiCatalog *catalog) {
    reply_with(self, "catalog", catalog_to_json(self, catalog));
    if (catalog->n_warnings > 0) {
        reply_with(self, "warnings", json_from_texts(PROTO_TEXTS(catalog, warnings)));
    }
    return OK;
}

static const char *full_name(const gravitino *self, const char *name) {
    return arena_printf(self->memory, "%s.%s", self->metalake, name);
}

status gravitino_list_catalogs(gravitino *self) {
    bool details = false;
    name_page found;
    TRY(http_server_query_flag(self->request, "details", &details));
    TRY(catalog_list(self->core, self->metalake, (page_request){0}, &found));
    if (!details) {
        reply_with_identifiers(self, found.names);
        return OK;
    }
    json_t *all = json_array();
    reply_with(self, "catalogs", all);
    for (size_t i = 0; i < found.names.count; i++) {
        ApiCatalog *catalog = NULL;
        SCOPED(status_release)
        status read = catalog_get(self->core, full_name(self, found.names.items[i]), &catalog);
        if (read.reason != REASON_CATALOG_NOT_FOUND) {
            TRY(TAKE(read));
            json_array_append_new(all, catalog_to_json(self, catalog));
        }
    }
    return OK;
}

status gravitino_create_catalog(gravitino *self) {
    ApiCreateCatalogRequest in = API_CREATE_CATALOG_REQUEST__INIT;
    in.metalake = self->metalake;
    in.request_id = self->request_id;
    TRY(json_required_text(self->body, "name", &in.name));
    TRY(read_word(self, "type", "relational, fileset, model", &in.type));
    TRY(json_optional_text(self->body, "provider", &in.provider));
    READ_DESCRIPTION(self, &in);
    ApiCatalog *made = NULL;
    TRY(catalog_create(self->core, &in, &made));
    return show(self, made);
}

status gravitino_load_catalog(gravitino *self) {
    ApiCatalog *found = NULL;
    TRY(catalog_get(self->core, self->catalog, &found));
    return show(self, found);
}

/* The name is in the registry and the rest is in the root, so they are two commits. */
status gravitino_alter_catalog(gravitino *self) {
    alteration wanted;
    TRY(read_alteration(self, ALTERS_NAME, &wanted));
    ApiUpdateCatalogRequest in = API_UPDATE_CATALOG_REQUEST__INIT;
    in.catalog = self->catalog;
    in.request_id = self->request_id;
    SET_DESCRIPTION(&in, API_UPDATE_CATALOG_REQUEST, wanted);
    ApiRenameCatalogRequest rename = API_RENAME_CATALOG_REQUEST__INIT;
    rename.catalog = self->catalog;
    rename.new_name = wanted.new_name;
    bool renames =
        !text_is_empty(wanted.new_name) && !text_equal(wanted.new_name, self->catalog_name);
    TRY(renames ? catalog_check_rename(self->core, &rename) : OK);
    ApiCatalog *altered = NULL;
    TRY(catalog_update(self->core, &in, &altered));
    if (!renames) {
        return show(self, altered);
    }
    status renamed = catalog_rename(self->core, &rename);
    bool only_renames = json_array_size(json_member(self->body, "updates")) == 1;
    TRY(only_renames ? renamed
                     : status_as(REASON_COMMIT_STATE_UNKNOWN,
                                 status_wrap(renamed, "every update but `rename` was applied")));
    altered->name = wanted.new_name;
    return show(self, altered);
}

status gravitino_drop_catalog(gravitino *self) {
    ApiDropCatalogRequest in = API_DROP_CATALOG_REQUEST__INIT;
    bool force = false;
    TRY(http_server_query_flag(self->request, "force", &force));
    in.catalog = self->catalog;
    in.force = force;
    return reply_dropped(self, REASON_CATALOG_NOT_FOUND, catalog_drop(self->core, &in));
}

status gravitino_set_in_use(gravitino *self) {
    bool in_use = false;
    TRY(json_required_bool(self->body, "inUse", &in_use));
    TRY(self->catalog == NULL ? metalake_get(self->core, self->metalake, &(ApiMetalake *){NULL})
                              : catalog_get(self->core, self->catalog, &(ApiCatalog *){NULL}));
    REQUIRE(in_use, UNIMPLEMENTED,
            "Metalakes and catalogs cannot be disabled, and need not be before they are dropped");
    return OK;
}
