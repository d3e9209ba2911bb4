#include "services/catalog/gravitino_rest/alteration.h"
#include "services/catalog/gravitino_rest/handlers.h"

#define DEFAULT_URI_KEY "default-uri-name"

static status show_model(const gravitino *self, const ApiModel *model) {
    json_t *shown = OBJECT_TO_JSON(self, model->identifier->name, model);
    /* Despite its name, Gravitino gives here the number that the next version will get. */
    json_object_set_new(shown, "latestVersion", json_integer(model->next_version));
    reply_with(self, "model", shown);
    return OK;
}

status gravitino_list_models(gravitino *self) {
    name_page found;
    TRY(model_list(self->core, self->catalog, PROTO_TEXTS(self->name, namespace_),
                   (page_request){0}, &found));
    reply_with_identifiers(self, found.names);
    return OK;
}

status gravitino_create_model(gravitino *self) {
    ApiModel in = API_MODEL__INIT;
    in.identifier = self->name;
    TRY(json_required_text(self->body, "name", &self->name->name));
    READ_DESCRIPTION(self, &in);
    change_result result;
    TRY(gravitino_commit(self, CHANGE(CREATE_MODEL, create_model, &in), &result));
    return show_model(self, result.model);
}

status gravitino_load_model(gravitino *self) {
    ApiModel *found = NULL;
    TRY(model_get(self->core, self->catalog, self->name, &found));
    return show_model(self, found);
}

status gravitino_alter_model(gravitino *self) {
    ApiUpdateAsset *in = NULL;
    change_result result;
    TRY(read_asset_update(self, &in));
    TRY(gravitino_commit(self, CHANGE(UPDATE_MODEL, update_model, in), &result));
    return show_model(self, result.model);
}

status gravitino_drop_model(gravitino *self) {
    return gravitino_drop(self, REASON_MODEL_NOT_FOUND, CHANGE(DROP_MODEL, drop_model, self->name));
}

static json_t *version_to_json(const gravitino *self, const ApiModelVersion *version) {
    properties uris = PROTO_MAP(self->memory, version, uris);
    json_t *shown = OBJECT_TO_JSON(self, NULL, version);
    json_object_update_new(shown,
                           json_pack("{si so ss? so}", "version", version->version, "aliases",
                                     json_from_texts(PROTO_TEXTS(version, aliases)), "uri",
                                     properties_get(uris, UNNAMED_LOCATION), "uris",
                                     json_from_properties(uris)));
    return shown;
}

static status show_version(const gravitino *self, const ApiModelVersion *version) {
    reply_with(self, "modelVersion", version_to_json(self, version));
    return OK;
}

status gravitino_list_versions(gravitino *self) {
    bool details = false;
    ApiListModelVersionsResponse found = API_LIST_MODEL_VERSIONS_RESPONSE__INIT;
    TRY(http_server_query_flag(self->request, "details", &details));
    TRY(model_version_list(self->core, self->catalog, self->name, (page_request){0}, &found));
    json_t *all = json_array();
    for (size_t i = 0; i < found.n_model_versions; i++) {
        const ApiModelVersion *each = found.model_versions[i];
        json_array_append_new(all,
                              details ? version_to_json(self, each) : json_integer(each->version));
    }
    reply_with(self, details ? "infos" : "versions", all);
    return OK;
}

status gravitino_link_version(gravitino *self) {
    ApiModelVersion in = API_MODEL_VERSION__INIT;
    properties uris;
    text_list aliases = {0};
    TRY(read_locations(self, "uri", "uris", &uris));
    TRY(json_optional_texts(self->memory, self->body, "aliases", &aliases));
    READ_DESCRIPTION(self, &in);
    in.model = self->name;
    PROTO_SET_MAP(self->memory, &in, uris, uris);
    PROTO_SET_TEXTS(&in, aliases, aliases);
    change_result result;
    TRY(gravitino_commit(self, CHANGE(CREATE_MODEL_VERSION, create_model_version, &in), &result));
    return show_version(self, result.model_version);
}

status gravitino_load_version(gravitino *self) {
    ApiModelVersion *found = NULL;
    TRY(model_version_get(self->core, self->catalog, version_name(self), &found));
    return show_version(self, found);
}

status gravitino_alter_version(gravitino *self) {
    alteration wanted;
    TRY(read_alteration(self, ALTERS_VERSION, &wanted));
    ApiUpdateModelVersion in = API_UPDATE_MODEL_VERSION__INIT;
    in.name = version_name(self);
    in.uris = wanted.uris;
    SET_DESCRIPTION(&in, API_UPDATE_MODEL_VERSION, wanted);
    PROTO_SET_TEXTS(&in, add_aliases, wanted.added_aliases);
    PROTO_SET_TEXTS(&in, remove_aliases, wanted.removed_aliases);
    change_result result;
    TRY(gravitino_commit(self, CHANGE(UPDATE_MODEL_VERSION, update_model_version, &in), &result));
    return show_version(self, result.model_version);
}

status gravitino_drop_version(gravitino *self) {
    return gravitino_drop(self, REASON_MODEL_VERSION_NOT_FOUND,
                          CHANGE(DROP_MODEL_VERSION, drop_model_version, version_name(self)));
}

status gravitino_locate_version(gravitino *self) {
    ApiModel *model = NULL;
    ApiModelVersion *version = NULL;
    TRY(model_get(self->core, self->catalog, self->name, &model));
    TRY(model_version_get(self->core, self->catalog, version_name(self), &version));
    properties uris = PROTO_MAP(self->memory, version, uris);
    const char *choices[] = {
        properties_get(self->request->query, "uriName"),
        uris.count == 1 ? uris.items[0].key : NULL,
        properties_get(PROTO_MAP(self->memory, version, properties), DEFAULT_URI_KEY),
        properties_get(PROTO_MAP(self->memory, model, properties), DEFAULT_URI_KEY),
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (!text_is_empty(choices[i])) {
            const char *uri = properties_get(uris, choices[i]);
            REQUIRE(uri != NULL, FILE_NOT_FOUND, "The version has no URI named `%s`", choices[i]);
            reply_with(self, "uri", json_string(uri));
            return OK;
        }
    }
    return FAIL(INVALID_ARGUMENT,
                "The version has several URIs: give `uriName`, or set `" DEFAULT_URI_KEY "`");
}
