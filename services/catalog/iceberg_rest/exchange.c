#include "services/catalog/iceberg_rest/exchange.h"

commit_options exchange_silent(const exchange *self) {
    return (commit_options){http_server_header(self->request, "Idempotency-Key"), {.files = true}};
}

commit_options exchange_showing(const exchange *self) {
    commit_options options = exchange_silent(self);
    options.needs.metadata = true;
    return options;
}

status exchange_commit(const exchange *self, ApiChange *change, commit_options options,
                       change_result *out) {
    return catalog_commit_one(self->core, self->catalog, change, options, out);
}

status exchange_page(const exchange *self, page_request *out) {
    *out = (page_request){.token = properties_get(self->request->query, "pageToken")};
    const char *size_text = properties_get(self->request->query, "pageSize");
    int64_t size = 0;
    REQUIRE(size_text == NULL || (text_to_int64(size_text, &size) && size > 0), INVALID_ARGUMENT,
            "`pageSize` must be a positive whole number, not `%s`", size_text);
    /* A client that sends no token doesn't page, and must get everything. */
    out->size = out->token == NULL ? 0 : (size_t)size;
    return OK;
}

void exchange_end_page(exchange *self, const char *next_token) {
    buffer_append_text(&self->json, "],\"next-page-token\":");
    if (text_is_empty(next_token)) {
        buffer_append_text(&self->json, "null");
    } else {
        json_append_text(&self->json, next_token);
    }
    buffer_append_text(&self->json, "}");
}

status identifier_from_json(arena *memory, const json_t *object, const char *member,
                            ApiIdentifier **out) {
    json_t *identifier = NULL;
    text_list levels;
    *out = PROTO_NEW(memory, ApiIdentifier);
    TRY(json_required_object(object, member, &identifier));
    TRY(status_wrap(json_required_texts(memory, identifier, "namespace", &levels), "`%s`", member));
    PROTO_SET_TEXTS(*out, namespace_, levels);
    return status_wrap(json_required_text(identifier, "name", &(*out)->name), "`%s`", member);
}
