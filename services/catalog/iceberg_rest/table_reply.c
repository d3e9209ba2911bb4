#include "services/catalog/iceberg_rest/table_reply.h"

#include "lib/format/framing.h"
#include "lib/http/uri.h"

bool wants_credential(const exchange *self) {
    const char *delegation = http_server_header(self->request, "X-Iceberg-Access-Delegation");
    return delegation != NULL && strcasestr(delegation, "vended-credentials") != NULL;
}

static const char *refresh_endpoint(const exchange *self) {
    arena *memory = self->memory;
    const char *levels =
        text_join(memory, PROTO_TEXTS(self->name, namespace_), (char[]){LEVEL_SEPARATOR, '\0'});
    return arena_printf(memory, "v1/%s%snamespaces/%s/tables/%s/credentials",
                        self->catalog == NULL ? "" : self->catalog,
                        self->catalog == NULL ? "" : "/",
                        uri_encode(memory, levels, URI_ENCODE_SLASH),
                        uri_encode(memory, self->name->name, URI_ENCODE_SLASH));
}

/* Nothing is stored of a staged table, so its endpoint says where it is. */
static properties config_of(const exchange *self, const storage_access *access, bool is_stored) {
    arena *memory = self->memory;
    properties config = properties_merge(memory, access->config, access->credential.config);
    if (access->credential.refresh_key == NULL) {
        return config;
    }
    const char *endpoint = refresh_endpoint(self);
    if (!is_stored) {
        const char *joined = text_join(memory, access->locations, (char[]){LEVEL_SEPARATOR, '\0'});
        endpoint = arena_printf(memory, "%s?" STAGED_PARAMETER "=%s", endpoint,
                                uri_encode(memory, joined, URI_ENCODE_SLASH));
    }
    return properties_merge(memory, config,
                            PROPERTIES(memory, {access->credential.refresh_key, endpoint}));
}

static void append_credentials(buffer *json, const storage_access *access, properties config) {
    json_append_key(json, "storage-credentials");
    buffer_append_text(json, "[");
    if (access->credential.type != NULL) {
        buffer_append_text(json, "{");
        json_append_text_member(json, "prefix", access->credential.prefix);
        json_append_key(json, "config");
        json_append_properties(json, config);
        buffer_append_text(json, "}");
    }
    buffer_append_text(json, "]");
}

/* After a 304 a client goes on with the configuration that it has, so the tag covers that too. */
static const char *entity_tag(const exchange *self, const loaded_relation *loaded,
                              snapshot_choice snapshots) {
    SCOPED(buffer_release) buffer shown = {0};
    buffer_printf(&shown, "%d %" PRId64 " %s", snapshots, loaded->access.credential.expires_at_ms,
                  loaded->metadata_location);
    json_append_properties(&shown, loaded->access.config);
    return arena_printf(self->memory, "\"%016" PRIx64 "\"", format_checksum(buffer_slice(&shown)));
}

bool answer_if_unmodified(exchange *self, const loaded_relation *loaded,
                          snapshot_choice snapshots) {
    const char *known = http_server_header(self->request, "If-None-Match");
    const char *tag = entity_tag(self, loaded, snapshots);
    if (known == NULL || (strstr(known, tag) == NULL && !text_equal(known, "*"))) {
        return false;
    }
    self->reply->code = 304;
    http_server_add_header(self->request, self->reply, "ETag", tag);
    return true;
}

static void begin_table(exchange *self, const loaded_relation *loaded, snapshot_choice snapshots) {
    buffer_append_text(&self->json, "{");
    if (loaded->metadata_location != NULL) {
        json_append_text_member(&self->json, "metadata-location", loaded->metadata_location);
        http_server_add_header(self->request, self->reply, "ETag",
                               entity_tag(self, loaded, snapshots));
    }
    json_append_key(&self->json, "metadata");
    table_metadata_render(loaded->table, snapshots, &self->json);
}

void show_loaded_table(exchange *self, const loaded_relation *loaded, snapshot_choice snapshots) {
    begin_table(self, loaded, snapshots);
    properties config = config_of(self, &loaded->access, loaded->metadata_location != NULL);
    json_append_key(&self->json, "config");
    json_append_properties(&self->json, config);
    if (loaded->access.credential.type != NULL) {
        append_credentials(&self->json, &loaded->access, config);
    }
    buffer_append_text(&self->json, "}");
}

void show_committed_table(exchange *self, const loaded_relation *loaded) {
    begin_table(self, loaded, SNAPSHOTS_ALL);
    buffer_append_text(&self->json, "}");
}

void show_credentials(exchange *self, const storage_access *access) {
    buffer_append_text(&self->json, "{");
    append_credentials(
        &self->json, access,
        config_of(self, access, properties_get(self->request->query, STAGED_PARAMETER) == NULL));
    buffer_append_text(&self->json, "}");
}
