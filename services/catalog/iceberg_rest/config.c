#include "lib/state/state.h"
#include "services/catalog/iceberg_rest/handlers.h"

/* Keeps the advertised lifetime within what a client can add to a date. */
#define KEY_LIFETIME_SECONDS_MAX (INT64_C(365) * 24 * 3600)

/* Catalog properties that Iceberg's clients act on, and that are passed to them as defaults. */
static const char *const client_prefixes[] = {"table-default.", "table-override.", "view-default.",
                                              "view-override."};

static properties client_defaults(arena *memory, properties all) {
    property *kept = NULL;
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        for (size_t j = 0; j < COUNT_OF(client_prefixes); j++) {
            if (text_starts_with(all.items[i].key, client_prefixes[j])) {
                ARENA_PUSH(memory, kept, count, all.items[i]);
            }
        }
    }
    return (properties){kept, count};
}

status rest_config(exchange *self) {
    const char *warehouse = properties_get(self->request->query, "warehouse");
    ApiCatalog *catalog = NULL;
    TRY(catalog_get(self->core, warehouse == NULL ? "" : text_trim(self->memory, warehouse),
                    &catalog));
    properties all = PROTO_MAP(self->memory, catalog, properties);
    bool needs_metalake =
        !text_equal(catalog->metalake, DEFAULT_METALAKE) || is_route_word(catalog->name);
    const char *prefix = needs_metalake
                             ? arena_printf(self->memory, "%s.%s", catalog->metalake, catalog->name)
                             : catalog->name;

    buffer *json = &self->json;
    buffer_append_text(json, "{\"defaults\":");
    json_append_properties(json, client_defaults(self->memory, all));
    json_append_key(json, "overrides");
    json_append_properties(json, PROPERTIES(self->memory, {"prefix", prefix}));
    json_append_key(json, "endpoints");
    append_endpoints(json);
    int64_t lifetime_seconds =
        MIN(settings_from(all).request_retention_ms / 1000, KEY_LIFETIME_SECONDS_MAX);
    if (lifetime_seconds > 0) {
        buffer_printf(json, ",\"idempotency-key-lifetime\":\"PT%" PRId64 "S\"", lifetime_seconds);
    }
    buffer_append_text(json, "}");
    return OK;
}
