#include "services/catalog/iceberg_rest/table_reply.h"

#include "lib/format/framing.h"
#include "lib/http/uri.h"

bool wants_credential(const exchange *self) {
    const char *delegation = http_server_header(self->request, "X-Iceberg-Access-Delegation");
    return delegation != NULL && (strcasestr(delegation, "vended-credentials") != NULL ||
                                  strcasestr(delegation, "remote-signing") != NULL);
}

/* Nothing is stored of a staged table, so its endpoints say where it is. */
static const char *table_endpoint(const exchange *self, const char *action,
                                  const storage_access *access, bool is_stored) {
    arena *memory = self->memory;
    const char separator[] = {LEVEL_SEPARATOR, '\0'};
    const char *levels = text_join(memory, PROTO_TEXTS(self->name, namespace_), separator);
    const char *path = arena_printf(
        memory, "v1/%s%snamespaces/%s/tables/%s/%s", self->catalog == NULL ? "" : self->catalog,
        self->catalog == NULL ? "" : "/", uri_encode(memory, levels, URI_ENCODE_SLASH),
        uri_encode(memory, self->name->name, URI_ENCODE_SLASH), action);
    if (is_stored) {
        return path;
    }
    const char *locations = text_join(memory, access->scope.locations, separator);
    return arena_printf(memory, "%s?" STAGED_PARAMETER "=%s", path,
                        uri_encode(memory, locations, URI_ENCODE_SLASH));
}

static properties config_of(const exchange *self, const storage_access *access, bool is_stored) {
    arena *memory = self->memory;
    properties config = properties_merge(memory, access->config, access->credential.config);
    if (properties_get(config, "s3.remote-signing-enabled") != NULL) {
        const char *endpoint = table_endpoint(self, "sign", access, is_stored);
        /* Newer Java clients read the second name. */
        config = properties_merge(
            memory, config,
            PROPERTIES(memory, {"s3.signer.endpoint", endpoint}, {"signer.endpoint", endpoint}));
    }
    if (access->credential.refresh_key != NULL) {
        const char *endpoint = table_endpoint(self, "credentials", access, is_stored);
        config = properties_merge(memory, config,
                                  PROPERTIES(memory, {access->credential.refresh_key, endpoint}));
    }
    return config;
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
    json_append_properties(&shown, loaded->access.credential.config);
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
    if (snapshots == SNAPSHOTS_ALL) {
        self->inset = table_json(self->core, self->memory, loaded->table);
        self->inset_at = self->json.size;
    } else {
        table_metadata_render(loaded->table, snapshots, &self->json);
    }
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
