/* The routes that tables and views have in common. */
#include "services/catalog/iceberg_rest/handlers.h"

status rest_list_relations(exchange *self) {
    text_list levels = PROTO_TEXTS(self->name, namespace_);
    page_request page;
    name_page found;
    TRY(exchange_page(self, &page));
    TRY(relation_list(self->core, self->catalog, self->kind, levels, page, &found));
    buffer_append_text(&self->json, "{\"identifiers\":[");
    for (size_t i = 0; i < found.names.count; i++) {
        json_append_separator(&self->json);
        buffer_append_text(&self->json, "{\"namespace\":");
        json_append_texts(&self->json, levels);
        json_append_text_member(&self->json, "name", found.names.items[i]);
        buffer_append_text(&self->json, "}");
    }
    exchange_end_page(self, found.next_token);
    return OK;
}

status rest_relation_exists(exchange *self) {
    return relation_check_exists(self->core, self->catalog, self->kind, self->name);
}

status rest_rename_relation(exchange *self) {
    ApiRenameRelation in = API_RENAME_RELATION__INIT;
    TRY(identifier_from_json(self->memory, self->body, "source", &in.source));
    TRY(identifier_from_json(self->memory, self->body, "destination", &in.destination));
    ApiChange *change = self->kind == RELATION_TABLE ? CHANGE(RENAME_TABLE, rename_table, &in)
                                                     : CHANGE(RENAME_VIEW, rename_view, &in);
    return exchange_commit(self, change, exchange_silent(self), &(change_result){0});
}

status register_from_json(exchange *self, ApiRegisterRelation **out) {
    ApiRegisterRelation *in = PROTO_NEW(self->memory, ApiRegisterRelation);
    bool overwrite = false;
    TRY(json_required_text(self->body, "name", &self->name->name));
    TRY(json_required_text(self->body, "metadata-location", &in->metadata_location));
    TRY(json_optional_bool(self->body, "overwrite", &overwrite));
    in->identifier = self->name;
    in->overwrite = overwrite;
    *out = in;
    return OK;
}
