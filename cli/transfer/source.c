#include "cli/transfer/source.h"

#include "lib/cloud/endpoint.h"
#include "lib/http/uri.h"

#define LIST_VIEWS_ENDPOINT "GET /v1/{prefix}/namespaces/{namespace}/views"
#define PAGE_SIZE "100" /* The most that some servers allow. */

struct source {
    session *through;
    const char *base;      /* Up to and with the prefix. */
    const char *separator; /* Of a namespace's levels, encoded. */
    bool promises_views;   /* By its list of endpoints, or by having listed some. */
    bool denies_views;     /* By that list. */
    bool has_refused_views;
    atomic_bool is_lost;
};

static const char *const collections[] = {"namespaces", "tables", "views"};

static bool still_answers(const source *self, arena *memory) {
    int code = 0;
    const char *url = TEXT_CONCAT(memory, self->base, "/namespaces?pageSize=1&pageToken=");
    status_release(session_get(self->through, memory, url, &(json_t *){NULL}, &code));
    return code != 0;
}

/* One table that the source can never serve must not end every run at the same place. */
static status get(source *self, arena *memory, const char *url, json_t **out, int *code) {
    status result = session_get(self->through, memory, url, out, code);
    if (*code == 0 && (self->base == NULL || !still_answers(self, memory))) {
        self->is_lost = true;
    }
    return result;
}

static const char *setting(const json_t *config, const char *key) {
    const char *forced = json_string_value(json_member(json_member(config, "overrides"), key));
    return forced != NULL ? forced
                          : json_string_value(json_member(json_member(config, "defaults"), key));
}

/* Some servers encode these settings, and some do not. */
static const char *encode_once(arena *memory, const char *text) {
    text_list pieces = text_split(memory, text, '%');
    for (size_t i = 0; i < pieces.count; i++) {
        pieces.items[i] = uri_encode(memory, pieces.items[i], URI_KEEP_SLASH);
    }
    return text_join(memory, pieces, "%");
}

/* The token goes to no other server than the one that was typed. */
static const char *effective_url(arena *memory, const json_t *config, const char *typed) {
    const char *named = json_string_value(json_member(json_member(config, "overrides"), "uri"));
    const char *url = typed;
    status_release(named == NULL ? OK : endpoint_parse(memory, named, &url));
    return text_equal(endpoint_server(memory, url), endpoint_server(memory, typed)) ? url : typed;
}

static status read_config(source *self, arena *memory, const char *url, const json_t *config) {
    REQUIRE(json_member(config, "defaults") != NULL || json_member(config, "overrides") != NULL,
            INVALID_ARGUMENT, "it has neither `defaults` nor `overrides`");
    self->base = TEXT_CONCAT(memory, effective_url(memory, config, url), "/v1");
    const char *prefix = setting(config, "prefix");
    text_list segments = text_split(memory, prefix == NULL ? "" : prefix, '/');
    for (size_t i = 0; i < segments.count; i++) {
        if (!text_is_empty(segments.items[i])) {
            self->base =
                TEXT_CONCAT(memory, self->base, "/", encode_once(memory, segments.items[i]));
        }
    }
    const char *separator = setting(config, "namespace-separator");
    self->separator = text_is_empty(separator) ? "%1F" : encode_once(memory, separator);
    text_list endpoints = {0};
    TRY(json_optional_texts(memory, config, "endpoints", &endpoints));
    self->promises_views = text_list_has(endpoints, LIST_VIEWS_ENDPOINT);
    self->denies_views = endpoints.count > 0 && !self->promises_views;
    return OK;
}

status source_open(arena *memory, session *through, const char *url, const char *warehouse,
                   source **out) {
    source *self = *out = ARENA_NEW(memory, source);
    self->through = through;
    const char *query =
        warehouse == NULL
            ? ""
            : TEXT_CONCAT(memory, "?warehouse=", uri_encode(memory, warehouse, URI_ENCODE_SLASH));
    json_t *config = NULL;
    status result =
        get(self, memory, TEXT_CONCAT(memory, url, "/v1/config", query), &config, &(int){0});
    if (self->is_lost) {
        return result;
    }
    return status_wrap(failed(result) ? result : read_config(self, memory, url, config),
                       "cannot read %s/v1/config (check the URL and --source-warehouse)", url);
}

bool source_is_lost(const source *self) {
    return self->is_lost;
}

bool source_lacks_views(const source *self) {
    return self->denies_views || (self->has_refused_views && !self->promises_views);
}

static const char *encode_namespace(const source *self, arena *memory, text_list namespace) {
    text_list levels = {ARENA_ARRAY(memory, const char *, namespace.count), namespace.count};
    for (size_t i = 0; i < namespace.count; i++) {
        levels.items[i] = uri_encode(memory, namespace.items[i], URI_ENCODE_SLASH);
    }
    return text_join(memory, levels, self->separator);
}

static const char *namespace_url(const source *self, arena *memory, text_list namespace) {
    return TEXT_CONCAT(memory, self->base, "/namespaces/",
                       encode_namespace(self, memory, namespace));
}

/* It ends where the token of a page goes. */
static const char *list_url(const source *self, arena *memory, text_list namespace,
                            item_kind kind) {
    const char *start =
        kind != ITEM_NAMESPACE ? TEXT_CONCAT(memory, namespace_url(self, memory, namespace), "/",
                                             collections[kind], "?")
        : namespace.count == 0
            ? TEXT_CONCAT(memory, self->base, "/namespaces?")
            : TEXT_CONCAT(memory, self->base,
                          "/namespaces?parent=", encode_namespace(self, memory, namespace), "&");
    return TEXT_CONCAT(memory, start, "pageSize=" PAGE_SIZE "&pageToken=");
}

static status read_levels(arena *memory, const json_t *levels, text_list *out) {
    REQUIRE(json_array_size(levels) > 0, INVALID_ARGUMENT, "a namespace is not a list of names");
    *out = (text_list){0};
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const char *level = json_string_value(json_array_get(levels, i));
        REQUIRE(level != NULL, INVALID_ARGUMENT, "a namespace is not a list of names");
        ARENA_PUSH(memory, out->items, out->count, arena_text(memory, level));
    }
    return OK;
}

static status read_page(arena *memory, const json_t *page, item pattern, item_list *out) {
    json_t *entries = NULL;
    TRY(json_optional_array(page, pattern.kind == ITEM_NAMESPACE ? "namespaces" : "identifiers",
                            &entries));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        item each = pattern;
        if (each.kind == ITEM_NAMESPACE) {
            TRY(read_levels(memory, json_array_get(entries, i), &each.namespace));
        } else {
            TRY(json_required_text(json_array_get(entries, i), "name", &each.name));
            each.name = arena_text(memory, each.name);
        }
        ARENA_PUSH(memory, out->items, out->count, each);
    }
    return OK;
}

static status list_pages(source *self, arena *memory, item pattern, item_list *out, int *code) {
    SCOPED(arena_release) arena lasting = {0};
    json_t *tokens_seen = json_hold(&lasting, json_object());
    const char *url = list_url(self, &lasting, pattern.namespace, pattern.kind);
    const char *token = "";
    do {
        REQUIRE(json_object_get(tokens_seen, token) == NULL, INVALID_ARGUMENT,
                "the source's pages go round in a circle");
        json_object_set_new(tokens_seen, token, json_true());
        SCOPED(arena_release) arena scratch = {0};
        json_t *page = NULL;
        TRY(get(self, &scratch, TEXT_CONCAT(&scratch, url, token), &page, code));
        TRY(read_page(memory, page, pattern, out));
        const char *next = "";
        TRY(json_optional_text(page, "next-page-token", &next));
        token = uri_encode(&lasting, next, URI_ENCODE_SLASH);
    } while (!text_is_empty(token));
    return OK;
}

/* How servers answer a route that they lack. Iceberg's own, before views, answered 400. */
static bool is_unknown_route(int code) {
    return code == 400 || code == 404 || code == 405 || code == 406 || code == 501;
}

status source_list(source *self, arena *memory, text_list namespace, item_kind kind,
                   item_list *out) {
    if (kind == ITEM_VIEW && self->denies_views) {
        return OK;
    }
    int code = 0;
    size_t count_before = out->count;
    SCOPED(status_release)
    status result = list_pages(self, memory, (item){kind, .namespace = namespace}, out, &code);
    if (kind == ITEM_VIEW && !self->promises_views && out->count == count_before &&
        is_unknown_route(code)) {
        self->has_refused_views = true;
        return OK;
    }
    self->promises_views = self->promises_views || (kind == ITEM_VIEW && !failed(result));
    return status_wrap(TAKE(result), "cannot list its %s", collections[kind]);
}

status source_load_namespace(source *self, arena *memory, text_list namespace, properties *out) {
    json_t *loaded = NULL;
    TRY(get(self, memory, namespace_url(self, memory, namespace), &loaded, &(int){0}));
    *out = (properties){0};
    return json_optional_properties(memory, loaded, "properties", out);
}

status source_load(source *self, arena *memory, const item *relation, version *out) {
    bool is_table = relation->kind == ITEM_TABLE;
    const char *url = TEXT_CONCAT(memory, namespace_url(self, memory, relation->namespace), "/",
                                  collections[relation->kind], "/",
                                  uri_encode(memory, relation->name, URI_ENCODE_SLASH),
                                  is_table ? "?snapshots=refs" : "");
    json_t *loaded = NULL;
    TRY(get(self, memory, url, &loaded, &(int){0}));
    *out = (version){.metadata_location = "", .uuid = ""};
    TRY(json_optional_text(loaded, "metadata-location", &out->metadata_location));
    REQUIRE(!text_is_empty(out->metadata_location), INVALID_ARGUMENT,
            "the source names no metadata file for it");
    const json_t *metadata = json_member(loaded, "metadata");
    TRY(json_optional_text(metadata, is_table ? "table-uuid" : "view-uuid", &out->uuid));
    const json_t *log = json_member(metadata, "metadata-log");
    for (size_t i = 0; i < json_array_size(log); i++) {
        const char *file = "";
        TRY(json_optional_text(json_array_get(log, i), "metadata-file", &file));
        ARENA_PUSH(memory, out->earlier_locations.items, out->earlier_locations.count, file);
    }
    return OK;
}
