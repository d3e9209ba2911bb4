#include "services/catalog/gravitino_rest/alteration.h"
#include "services/catalog/gravitino_rest/handlers.h"

static status show(const gravitino *self, const ApiMetalake *metalake) {
    reply_with(self, "metalake", OBJECT_TO_JSON(self, metalake->name, metalake));
    return OK;
}

status gravitino_list_metalakes(gravitino *self) {
    ApiListMetalakesResponse found = API_LIST_METALAKES_RESPONSE__INIT;
    TRY(metalake_list(self->core, (page_request){0}, &found));
    json_t *all = json_array();
    for (size_t i = 0; i < found.n_metalakes; i++) {
        const ApiMetalake *each = found.metalakes[i];
        json_array_append_new(all, OBJECT_TO_JSON(self, each->name, each));
    }
    reply_with(self, "metalakes", all);
    return OK;
}

status gravitino_create_metalake(gravitino *self) {
    ApiCreateMetalakeRequest in = API_CREATE_METALAKE_REQUEST__INIT;
    in.request_id = self->request_id;
    TRY(json_required_text(self->body, "name", &in.name));
    READ_DESCRIPTION(self, &in);
    ApiMetalake *made = NULL;
    TRY(metalake_create(self->core, &in, &made));
    return show(self, made);
}

status gravitino_load_metalake(gravitino *self) {
    ApiMetalake *found = NULL;
    TRY(metalake_get(self->core, self->metalake, &found));
    return show(self, found);
}

status gravitino_alter_metalake(gravitino *self) {
    alteration wanted;
    TRY(read_alteration(self, ALTERS_NAME, &wanted));
    ApiUpdateMetalakeRequest in = API_UPDATE_METALAKE_REQUEST__INIT;
    in.metalake = self->metalake;
    in.request_id = self->request_id;
    in.new_name = wanted.new_name;
    SET_DESCRIPTION(&in, API_UPDATE_METALAKE_REQUEST, wanted);
    ApiMetalake *altered = NULL;
    TRY(metalake_update(self->core, &in, &altered));
    return show(self, altered);
}

status gravitino_drop_metalake(gravitino *self) {
    bool force = false;
    TRY(http_server_query_flag(self->request, "force", &force));
    ApiDropMetalakeRequest in = API_DROP_METALAKE_REQUEST__INIT;
    in.metalake = self->metalake;
    in.request_id = self->request_id;
    in.force = force;
    return reply_dropped(self, REASON_METALAKE_NOT_FOUND, metalake_drop(self->core, &in));
}
