/* The two ways in which a client reaches a table's files: a credential, or a signature. */
#include <ctype.h>

#include "services/catalog/iceberg_rest/handlers.h"
#include "services/catalog/iceberg_rest/table_reply.h"

static status find_access(const exchange *self, storage_access *out) {
    const char *staged = properties_get(self->request->query, STAGED_PARAMETER);
    if (staged != NULL) {
        return table_staged_access(self->core, self->catalog, self->name,
                                   text_split(self->memory, staged, LEVEL_SEPARATOR), out);
    }
    loaded_relation loaded;
    TRY(relation_load(self->core, self->catalog, RELATION_TABLE, self->name,
                      (reply_needs){.credential = true}, &loaded));
    *out = loaded.access;
    return OK;
}

status rest_load_credentials(exchange *self) {
    storage_access access;
    TRY(find_access(self, &access));
    show_credentials(self, &access);
    return OK;
}

static status read_headers(const exchange *self, properties *out) {
    json_t *headers = NULL;
    TRY(json_required_object(self->body, "headers", &headers));
    property *all = NULL;
    size_t count = 0;
    for (void *at = json_object_iter(headers); at != NULL;
         at = json_object_iter_next(headers, at)) {
        char *name = arena_text(self->memory, json_object_iter_key(at));
        text_list values = {0};
        TRY(status_wrap(json_optional_texts(self->memory, headers, name, &values), "`headers`"));
        for (char *letter = name; *letter != '\0'; letter++) {
            *letter = (char)tolower((uint8_t)*letter);
        }
        ARENA_PUSH(self->memory, all, count,
                   (property){name, text_join(self->memory, values, ",")});
    }
    *out = properties_from(self->memory, all, count);
    return OK;
}

status rest_sign_request(exchange *self) {
    s3_client_request asked = {0};
    TRY(json_required_text(self->body, "method", &asked.method));
    TRY(json_required_text(self->body, "uri", &asked.uri));
    TRY(json_optional_text(self->body, "body", &asked.body));
    TRY(read_headers(self, &asked.headers));
    storage_access access;
    signed_request made;
    TRY(find_access(self, &access));
    TRY(access_sign_request(self->core, &access, &asked, &made));

    buffer *json = &self->json;
    buffer_append_text(json, "{");
    json_append_text_member(json, "uri", made.url);
    json_append_key(json, "headers");
    buffer_append_text(json, "{");
    for (size_t i = 0; i < made.headers.count; i++) {
        property header = made.headers.items[i];
        const char *sent = properties_get(asked.headers, header.key);
        /* PyIceberg adds these to its own, so one that it has already would be sent twice. */
        if (sent == NULL || !text_equal(sent, header.value)) {
            json_append_key(json, header.key);
            json_append_texts(json, (text_list){&header.value, 1});
        }
    }
    buffer_append_text(json, "}}");
    /* Java's cache ignores the headers, which the signature covers. */
    http_server_add_header(self->request, self->reply, "Cache-Control", "no-cache");
    return OK;
}
