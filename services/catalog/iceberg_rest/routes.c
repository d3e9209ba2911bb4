#include "lib/base/log.h"
#include "lib/http/route.h"
#include "lib/http/uri.h"
#include "services/catalog/iceberg_rest/handlers.h"
#include "services/catalog/iceberg_rest/iceberg_rest.h"

#define ROOT_PATH "/iceberg/v1/"

typedef struct {
    const char *method;
    const char *path; /* After /v1/{prefix}/, as the OpenAPI document spells it. */
    status (*handle)(exchange *self);
    relation_kind kind;
    bool has_body;
    bool commits; /* Once, and changes nothing else, so another replica may run it. */
} route;

#define NAMESPACE "namespaces/{namespace}"
#define TABLE NAMESPACE "/tables/{table}"
#define VIEW NAMESPACE "/views/{view}"

static const route routes[] = {
    {"GET", "namespaces", .handle = rest_list_namespaces},
    {"POST", "namespaces", rest_create_namespace, .has_body = true, .commits = true},
    {"GET", NAMESPACE, .handle = rest_load_namespace},
    {"HEAD", NAMESPACE, .handle = rest_namespace_exists},
    {"DELETE", NAMESPACE, .handle = rest_drop_namespace, .commits = true},
    {"POST", NAMESPACE "/properties", rest_update_namespace, .has_body = true, .commits = true},

    {"GET", NAMESPACE "/tables", rest_list_relations, .kind = RELATION_TABLE},
    {"POST", NAMESPACE "/tables", rest_create_table, RELATION_TABLE, true, .commits = true},
    {"POST", NAMESPACE "/register", rest_register_table, RELATION_TABLE, true, .commits = true},
    {"GET", TABLE, rest_load_table, .kind = RELATION_TABLE},
    {"HEAD", TABLE, rest_relation_exists, .kind = RELATION_TABLE},
    {"POST", TABLE, rest_update_table, RELATION_TABLE, true, .commits = true},
    {"DELETE", TABLE, rest_drop_table, RELATION_TABLE, false, .commits = true},
    {"POST", TABLE "/unregister", rest_unregister_table, RELATION_TABLE, false, .commits = true},
    {"POST", TABLE "/metrics", rest_report_metrics, RELATION_TABLE, .has_body = true},
    {"GET", TABLE "/credentials", rest_load_credentials, .kind = RELATION_TABLE},
    {"POST", TABLE "/sign", rest_sign_request, RELATION_TABLE, .has_body = true},
    {"POST", "tables/rename", rest_rename_relation, RELATION_TABLE, true, .commits = true},
    {"POST", "transactions/commit", rest_commit_transaction, RELATION_TABLE, true, .commits = true},

    {"GET", NAMESPACE "/views", rest_list_relations, .kind = RELATION_VIEW},
    {"POST", NAMESPACE "/views", rest_create_view, RELATION_VIEW, true, .commits = true},
    {"POST", NAMESPACE "/register-view", rest_register_view, RELATION_VIEW, true, .commits = true},
    {"GET", VIEW, rest_load_view, .kind = RELATION_VIEW},
    {"HEAD", VIEW, rest_relation_exists, .kind = RELATION_VIEW},
    {"POST", VIEW, rest_update_view, RELATION_VIEW, true, .commits = true},
    {"DELETE", VIEW, rest_drop_view, RELATION_VIEW, false, .commits = true},
    {"POST", "views/rename", rest_rename_relation, RELATION_VIEW, true, .commits = true},
};

static status show_routes(exchange *self);

/* These take no prefix, and are not among a configuration's `endpoints`. */
static const struct {
    const char *method;
    const char *path; /* After /v1/. */
    status (*handle)(exchange *self);
    bool needs_identity;
} server_routes[] = {
    {"POST", "oauth/tokens", rest_issue_token, false},
    {"GET", "config", rest_config, true},
    {"GET", "routes", show_routes, true},
};

static void append_catalog_routes(buffer *out, const char *root) {
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        json_append_separator(out);
        buffer_printf(out, "\"%s %s{prefix}/%s\"", routes[i].method, root, routes[i].path);
    }
}

void append_endpoints(buffer *out) {
    buffer_append_text(out, "[");
    append_catalog_routes(out, "/v1/");
    buffer_append_text(out, "]");
}

static status show_routes(exchange *self) {
    buffer_append_text(&self->json, "{\"routes\":[");
    for (size_t i = 0; i < COUNT_OF(server_routes); i++) {
        json_append_separator(&self->json);
        buffer_printf(&self->json, "\"%s " ROOT_PATH "%s\"", server_routes[i].method,
                      server_routes[i].path);
    }
    append_catalog_routes(&self->json, ROOT_PATH);
    buffer_append_text(&self->json, "]}");
    return OK;
}

bool is_route_word(const char *segment) {
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (route_begins_with(routes[i].path, segment)) {
            return true;
        }
    }
    return false;
}

/* Java's clients form-encode a segment, so a bare `+` is a space. */
static status read_names(exchange *self, const route *found, text_list segments) {
    self->name = PROTO_NEW(self->memory, ApiIdentifier);
    if (text_starts_with(found->path, NAMESPACE)) {
        const char *joined = NULL;
        TRY(uri_decode(self->memory, segments.items[1], URI_PLUS_IS_SPACE, &joined));
        text_list levels = text_split(self->memory, joined, LEVEL_SEPARATOR);
        PROTO_SET_TEXTS(self->name, namespace_, levels);
    }
    if (text_starts_with(found->path, TABLE) || text_starts_with(found->path, VIEW)) {
        TRY(uri_decode(self->memory, segments.items[3], URI_PLUS_IS_SPACE, &self->name->name));
    }
    return OK;
}

static status refuse_if_forwarded(const exchange *self) {
    REQUIRE(self->request->relayed == NULL, INVALID_ARGUMENT, "%s %s cannot be forwarded",
            self->request->method, self->request->path);
    return OK;
}

static status follow(exchange *self, const route *found, text_list segments) {
    self->route = found->path;
    if (found->commits) {
        exchange_allow_forwarding(self);
    } else {
        TRY(refuse_if_forwarded(self));
    }
    self->kind = found->kind;
    TRY(read_names(self, found, segments));
    if (found->has_body) {
        TRY(http_server_check_json(self->request));
        TRY(status_wrap(json_parse(self->memory, self->request->body, &self->body),
                        "Malformed request"));
    }
    return found->handle(self);
}

static status dispatch(exchange *self) {
    const char *method = self->request->method;
    const char *path = self->request->path;
    REQUIRE(
        text_starts_with(path, ROOT_PATH), UNIMPLEMENTED,
        "No route for %s %s: Iceberg REST is under /iceberg, so a client's `uri` ends in /iceberg",
        method, path);
    text_list segments = route_segments(self->memory, path + strlen(ROOT_PATH));
    for (size_t i = 0; i < COUNT_OF(server_routes); i++) {
        if (route_matches(server_routes[i].path, segments) &&
            text_equal(server_routes[i].method, method)) {
            self->route = server_routes[i].path;
            TRY(refuse_if_forwarded(self));
            TRY(server_routes[i].needs_identity ? core_authenticate(self->core) : OK);
            return server_routes[i].handle(self);
        }
    }
    TRY(core_authenticate(self->core));
    if (segments.count > 0 && !is_route_word(segments.items[0])) {
        TRY(uri_decode(self->memory, segments.items[0], URI_KEEP_PLUS, &self->catalog));
        segments = (text_list){segments.items + 1, segments.count - 1};
    }
    text_list allowed = {0};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (route_matches(routes[i].path, segments)) {
            if (text_equal(routes[i].method, method)) {
                return follow(self, &routes[i], segments);
            }
            ARENA_PUSH(self->memory, allowed.items, allowed.count, routes[i].method);
        }
    }
    REQUIRE(allowed.count > 0, UNIMPLEMENTED, "No route for %s %s", method, path);
    const char *methods = text_join(self->memory, allowed, ", ");
    self->reply->code = 405;
    http_server_add_header(self->request, self->reply, "Allow", methods);
    return FAIL(INVALID_ARGUMENT, "%s takes %s, not %s", path, methods, method);
}

static void handle(void *context, const http_server_request *request, http_server_reply *reply) {
    exchange self = {.core = core_request_new(context, request->call, request->memory,
                                              http_server_peer(request),
                                              http_server_operation(request)),
                     .memory = request->memory,
                     .request = request,
                     .reply = reply};
    SCOPED(status_release) status result = core_finish(self.core, dispatch(&self));
    slice json = arena_adopt(request->memory, &self.json);
    reply->labels = (http_labels){"iceberg", self.route, result.reason};
    if (exchange_show_peer_answer(&self)) {
        return;
    }
    bool needs_error_body = failed(result) && !self.renders_own_failure;
    if (needs_error_body && reply->code != 200) {
        render_refusal(request, result, reply);
    } else if (needs_error_body) {
        render_failure(&self, result);
        if (reply->code == 500) {
            log_error("%s %s: %s", request->method, request->path, result.message);
        }
    } else if (json.size > 0) {
        reply->content_type = "application/json";
        reply->body = json;
        reply->inset = self.inset;
        reply->inset_at = self.inset_at;
    } else if (reply->code == 200) {
        reply->code = 204;
    }
}

static void refuse(UNUSED void *context, const http_server_request *request, status why,
                   http_server_reply *reply) {
    render_refusal(request, why, reply);
}

http_routes iceberg_rest_routes(core *catalogs) {
    return (http_routes){handle, refuse, catalogs};
}
