#include "lib/iceberg/view.h"
#include "lib/iceberg/view_json.h"
#include "services/catalog/iceberg_rest/handlers.h"

static void show_view(exchange *self, const loaded_relation *loaded) {
    buffer_append_text(&self->json, "{");
    json_append_text_member(&self->json, "metadata-location", loaded->metadata_location);
    json_append_key(&self->json, "metadata");
    view_metadata_render(loaded->view, &self->json);
    buffer_append_text(&self->json, ",\"config\":{}}");
}

static status commit_and_show(exchange *self, ApiChange *change) {
    change_result result;
    TRY(exchange_commit(self, change, exchange_showing(self), &result));
    show_view(self, &result.relation);
    return OK;
}

status rest_create_view(exchange *self) {
    ApiCreateView in = API_CREATE_VIEW__INIT;
    in.view = self->name;
    TRY(json_required_text(self->body, "name", &self->name->name));
    TRY(view_definition_from_json(self->memory, self->body, &in.definition));
    return commit_and_show(self, CHANGE(CREATE_VIEW, create_view, &in));
}

status rest_register_view(exchange *self) {
    ApiRegisterRelation *in = NULL;
    TRY(register_from_json(self, &in));
    return commit_and_show(self, CHANGE(REGISTER_VIEW, register_view, in));
}

status rest_load_view(exchange *self) {
    loaded_relation loaded;
    TRY(relation_load(self->core, self->catalog, RELATION_VIEW, self->name,
                      (reply_needs){.metadata = true}, &loaded));
    show_view(self, &loaded);
    return OK;
}

status rest_update_view(exchange *self) {
    ApiUpdateView in = API_UPDATE_VIEW__INIT;
    in.view = self->name;
    TRY(json_required_array(self->body, "updates", &(json_t *){NULL}));
    READ_LIST(self->memory, self->body, &in, requirements, view_requirement_from_json);
    READ_LIST(self->memory, self->body, &in, updates, view_update_from_json);
    return commit_and_show(self, CHANGE(UPDATE_VIEW, update_view, &in));
}

status rest_drop_view(exchange *self) {
    return exchange_commit(self, CHANGE(DROP_VIEW, drop_view, self->name), exchange_silent(self),
                           &(change_result){0});
}
