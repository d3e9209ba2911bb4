#include "lib/base/log.h"
#include "lib/http/route.h"
#include "lib/http/uri.h"
#include "lib/service/version.h"
#include "services/catalog/gravitino_rest/gravitino_rest.h"
#include "services/catalog/gravitino_rest/handlers.h"

/* The Gravitino release whose API this follows. Its clients refuse a server older than they are. */
#define API_VERSION "2.0.0"

typedef struct {
    const char *method;
    const char *path;
    status (*handle)(gravitino *self);
    const char *subject;
} route;

static status show_routes(gravitino *self);

static status show_version(gravitino *self) {
    /* Clients require the last two. A build records neither, so that it is reproducible. */
    reply_with(self, "version",
               json_pack("{ss ss ss}", "version", API_VERSION "-growler-" GROWLER_VERSION,
                         "compileDate", "unknown", "gitCommit", "unknown"));
    return OK;
}

#define METALAKE "metalakes/{metalake}"
#define CATALOG METALAKE "/catalogs/{catalog}"
#define SCHEMA CATALOG "/schemas/{schema}"
#define OBJECT METALAKE "/objects/{type}/{fullName}"
#define MODEL SCHEMA "/models/{name}"

/* clang-format off */
#define MEMBER_ROUTES(path, thing, subject)                  \
    {"GET", path, gravitino_load_##thing, subject},          \
    {"PUT", path, gravitino_alter_##thing, subject},         \
    {"DELETE", path, gravitino_drop_##thing, subject}

#define COLLECTION_ROUTES(path, placeholder, thing, subject) \
    {"GET", path, gravitino_list_##thing##s, subject},       \
    {"POST", path, gravitino_create_##thing, subject},       \
    MEMBER_ROUTES(path "/" placeholder, thing, subject)

#define VERSION_ROUTES(path)                                         \
    {"GET", path "/uri", gravitino_locate_version, ""},              \
    {"GET", path "/credentials", gravitino_version_credentials, ""}, \
    MEMBER_ROUTES(path, version, "ModelVersion")

#define DEFINITION_ROUTES(plural, subject)                                     \
    {"GET", METALAKE "/" plural, gravitino_list_definitions, subject},         \
    {"POST", METALAKE "/" plural, gravitino_create_definition, subject},       \
    {"GET", METALAKE "/" plural "/{name}", gravitino_load_definition, subject}, \
    {"DELETE", METALAKE "/" plural "/{name}", gravitino_drop_definition, subject}

#define PERMISSION_ROUTES(path, handler, subject)                     \
    {"PUT", METALAKE "/permissions/" path "/grant", handler, subject}, \
    {"PUT", METALAKE "/permissions/" path "/revoke", handler, subject}

#define ATTACHMENT_ROUTES(plural, subject)                                          \
    DEFINITION_ROUTES(plural, subject),                                             \
    {"PUT", METALAKE "/" plural "/{name}", gravitino_alter_definition, subject},    \
    {"GET", METALAKE "/" plural "/{name}/objects", gravitino_find_objects, subject}, \
    {"GET", OBJECT "/" plural, gravitino_list_attached, subject},                   \
    {"POST", OBJECT "/" plural, gravitino_attach, subject},                         \
    {"GET", OBJECT "/" plural "/{name}", gravitino_load_attached, subject}
/* clang-format on */

static const route routes[] = {
    {"GET", "version", show_version, ""},
    {"GET", "routes", show_routes, ""},
    COLLECTION_ROUTES("metalakes", "{metalake}", metalake, "Metalake"),
    {"PATCH", METALAKE, gravitino_set_in_use, ""},
    COLLECTION_ROUTES(METALAKE "/catalogs", "{catalog}", catalog, "Catalog"),
    {"PATCH", CATALOG, gravitino_set_in_use, ""},
    COLLECTION_ROUTES(CATALOG "/schemas", "{schema}", schema, "Schema"),

    {"GET", SCHEMA "/tables", gravitino_list_tables, ""},
    {"GET", SCHEMA "/tables/{name}", gravitino_load_table, ""},
    {"GET", SCHEMA "/tables/{name}/credentials", gravitino_table_credentials, ""},

    COLLECTION_ROUTES(SCHEMA "/filesets", "{name}", fileset, "Fileset"),
    {"GET", SCHEMA "/filesets/{name}/location", gravitino_locate_file, ""},
    {"GET", SCHEMA "/filesets/{name}/credentials", gravitino_fileset_credentials, ""},

    COLLECTION_ROUTES(SCHEMA "/models", "{name}", model, "Model"),
    {"GET", MODEL "/versions", gravitino_list_versions, ""},
    {"POST", MODEL "/versions", gravitino_link_version, "ModelVersion"},
    VERSION_ROUTES(MODEL "/versions/{version}"),
    VERSION_ROUTES(MODEL "/aliases/{version}"),

    {"GET", OBJECT "/credentials", gravitino_object_credentials, ""},

    DEFINITION_ROUTES("users", "User"),
    DEFINITION_ROUTES("groups", "Group"),
    DEFINITION_ROUTES("roles", "Role"),
    PERMISSION_ROUTES("users/{name}", gravitino_give_roles, "User"),
    PERMISSION_ROUTES("groups/{name}", gravitino_give_roles, "Group"),
    PERMISSION_ROUTES("roles/{name}/{type}/{fullName}", gravitino_give_privileges, "Role"),
    {"GET", OBJECT "/roles", gravitino_list_object_roles, ""},
    {"GET", METALAKE "/owners/{type}/{fullName}", gravitino_load_owner, ""},
    {"PUT", METALAKE "/owners/{type}/{fullName}", gravitino_set_owner, ""},
    ATTACHMENT_ROUTES("tags", "Tag"),
    ATTACHMENT_ROUTES("policies", "Policy"),
    {"PATCH", METALAKE "/policies/{name}", gravitino_enable_policy, "Policy"},
};

static status show_routes(gravitino *self) {
    json_t *all = json_array();
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        json_array_append_new(
            all, json_sprintf("%s " GRAVITINO_ROOT_PATH "%s", routes[i].method, routes[i].path));
    }
    reply_with(self, "routes", all);
    return OK;
}

static status read_names(gravitino *self, const route *found, text_list segments) {
    const char *schema = "";
    const struct {
        const char *placeholder;
        const char **value;
    } names[] = {
        {"{metalake}", &self->metalake},
        {"{catalog}", &self->catalog_name},
        {"{schema}", &schema},
        {"{name}", &self->name->name},
        {"{version}", &self->version},
        {"{type}", &self->object_type},
        {"{fullName}", &self->full_name},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *segment = route_capture(found->path, segments, names[i].placeholder);
        if (segment != NULL) {
            /* To the core, an empty name means the default one. */
            REQUIRE(!text_is_empty(segment), INVALID_ARGUMENT, "the path's %s is empty",
                    names[i].placeholder);
            /* Gravitino's clients form-encode a segment. */
            TRY(uri_decode(self->memory, segment, URI_PLUS_IS_SPACE, names[i].value));
        }
    }
    name_schema(self, schema);
    if (self->catalog_name != NULL) {
        self->catalog = arena_printf(self->memory, "%s.%s", self->metalake, self->catalog_name);
    }
    return OK;
}

static status follow(gravitino *self, const route *found, text_list segments) {
    self->route = found->path;
    self->subject = found->subject;
    TRY(read_names(self, found, segments));
    if (!text_equal(found->method, "GET") && !text_equal(found->method, "DELETE")) {
        TRY(http_server_check_json(self->request));
        TRY(status_wrap(json_parse(self->memory, self->request->body, &self->body),
                        "Malformed request"));
    }
    return found->handle(self);
}

static status dispatch(gravitino *self, http_server_reply *reply) {
    const char *method = self->request->method;
    const char *path = self->request->path;
    text_list segments = route_segments(self->memory, path + strlen(GRAVITINO_ROOT_PATH));
    TRY(core_authenticate(self->core));
    text_list allowed = {0};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (route_matches(routes[i].path, segments)) {
            if (text_equal(routes[i].method, method)) {
                return follow(self, &routes[i], segments);
            }
            ARENA_PUSH(self->memory, allowed.items, allowed.count, routes[i].method);
        }
    }
    if (allowed.count == 0) {
        reply->code = 404;
        return FAIL(UNIMPLEMENTED, "No route for %s %s", method, path);
    }
    const char *methods = text_join(self->memory, allowed, ", ");
    http_server_add_header(self->request, reply, "Allow", methods);
    return FAIL(UNIMPLEMENTED, "%s takes %s, not %s", path, methods, method);
}

/* A new role names its objects in the body. */
static bool governs(const gravitino *self) {
    return text_equal(self->subject, "Role") ||
           (self->full_name != NULL && !text_ends_with(self->route, "/credentials"));
}

static void handle(void *context, const http_server_request *request, http_server_reply *reply) {
    arena *memory = request->memory;
    const char *request_id = http_server_header(request, "Idempotency-Key");
    gravitino self = {.core = core_request_new(context, request->call, memory,
                                               http_server_peer(request),
                                               http_server_operation(request)),
                      .memory = memory,
                      .request = request,
                      .request_id = request_id == NULL ? "" : request_id,
                      .subject = "",
                      .name = PROTO_NEW(memory, ApiIdentifier),
                      .reply = json_hold(memory, json_pack("{si}", "code", 0))};
    SCOPED(status_release) status result = core_finish(self.core, dispatch(&self, reply));
    reply->labels = (http_labels){"gravitino", self.route, result.reason};
    if (!failed(result)) {
        reply->content_type = "application/json";
        reply->body = slice_of_text(json_text_of(memory, self.reply));
        return;
    }
    gravitino_render_failure(request, self.subject, governs(&self), result, reply);
    if (reply->code == 500) {
        log_error("%s %s: %s", request->method, request->path, result.message);
    }
}

static void refuse(UNUSED void *context, const http_server_request *request, status why,
                   http_server_reply *reply) {
    gravitino_render_failure(request, "", false, why, reply);
}

http_routes gravitino_rest_routes(core *catalogs) {
    return (http_routes){handle, refuse, catalogs};
}
