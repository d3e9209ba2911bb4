#include "lib/store/location.h"
#include "services/catalog/gravitino_rest/alteration.h"
#include "services/catalog/gravitino_rest/handlers.h"

static const char *default_location_name(const gravitino *self, const ApiFileset *fileset) {
    return properties_get(PROTO_MAP(self->memory, fileset, properties), DEFAULT_LOCATION_KEY);
}

static status show(const gravitino *self, const ApiFileset *fileset) {
    properties locations = PROTO_MAP(self->memory, fileset, locations);
    json_t *shown = OBJECT_TO_JSON(self, fileset->identifier->name, fileset);
    json_object_update_new(
        shown, json_pack("{ss ss so}", "type", fileset->external ? "external" : "managed",
                         "storageLocation",
                         properties_get(locations, default_location_name(self, fileset)),
                         "storageLocations", json_from_properties(locations)));
    reply_with(self, "fileset", shown);
    return OK;
}

status gravitino_list_filesets(gravitino *self) {
    name_page found;
    TRY(fileset_list(self->core, self->catalog, PROTO_TEXTS(self->name, namespace_),
                     (page_request){0}, &found));
    reply_with_identifiers(self, found.names);
    return OK;
}

status gravitino_create_fileset(gravitino *self) {
    ApiFileset in = API_FILESET__INIT;
    const char *type = "managed";
    properties locations;
    TRY(json_required_text(self->body, "name", &self->name->name));
    TRY(read_word(self, "type", "managed, external", &type));
    TRY(read_locations(self, "storageLocation", "storageLocations", &locations));
    READ_DESCRIPTION(self, &in);
    in.identifier = self->name;
    in.external = text_equal(type, "external");
    PROTO_SET_MAP(self->memory, &in, locations, locations);
    change_result result;
    TRY(gravitino_commit(self, CHANGE(CREATE_FILESET, create_fileset, &in), &result));
    return show(self, result.fileset);
}

status gravitino_load_fileset(gravitino *self) {
    ApiFileset *found = NULL;
    TRY(fileset_get(self->core, self->catalog, self->name, &found));
    return show(self, found);
}

status gravitino_alter_fileset(gravitino *self) {
    ApiUpdateAsset *in = NULL;
    change_result result;
    TRY(read_asset_update(self, &in));
    TRY(gravitino_commit(self, CHANGE(UPDATE_FILESET, update_fileset, in), &result));
    return show(self, result.fileset);
}

status gravitino_drop_fileset(gravitino *self) {
    return gravitino_drop(self, REASON_FILESET_NOT_FOUND,
                          CHANGE(DROP_FILESET, drop_fileset, self->name));
}

status gravitino_locate_file(gravitino *self) {
    ApiFileset *fileset = NULL;
    TRY(fileset_get(self->core, self->catalog, self->name, &fileset));
    const char *name = properties_get(self->request->query, "location_name");
    const char *url =
        properties_get(PROTO_MAP(self->memory, fileset, locations),
                       text_is_empty(name) ? default_location_name(self, fileset) : name);
    REQUIRE(url != NULL, FILE_NOT_FOUND, "The fileset has no location named `%s`", name);
    const char *below = properties_get(self->request->query, "sub_path");
    below = below == NULL ? "" : below + strspn(below, "/");
    if (!text_is_empty(below)) {
        url = location_join(self->memory, url, below);
        TRY(status_wrap(location_parse(self->memory, url, &(location){0}), "`sub_path`"));
    }
    reply_with(self, "fileLocation", json_string(url));
    return OK;
}
