#include "lib/base/log.h"
#include "services/catalog/console/console.h"
#include "services/catalog/console/data.h"
#include "services/catalog/console/files.h"

#define ROOT_PATH "/ui/"
#define DATA_PATH ROOT_PATH "data/"

static const property guards[] = {
    /* With no trusted type allowed, a script cannot turn a text into markup even by mistake. */
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static status answer_routes(question *self);

static const struct {
    const char *path;
    status (*answer)(question *self);
} routes[] = {
    {DATA_PATH "routes", answer_routes},     {DATA_PATH "caller", answer_caller},
    {DATA_PATH "children", answer_children}, {DATA_PATH "object", answer_object},
    {DATA_PATH "events", answer_events},     {DATA_PATH "root", answer_root},
};

static status answer_routes(question *self) {
    json_t *all = json_array();
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        json_array_append_new(all, json_sprintf("GET %s", routes[i].path));
    }
    json_object_set_new(self->reply, "routes", all);
    return OK;
}

static status dispatch(question *self, const char *path, http_labels *labels) {
    TRY(core_authenticate(self->core));
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (text_equal(routes[i].path, path)) {
            labels->route = routes[i].path + strlen(ROOT_PATH);
            return routes[i].answer(self);
        }
    }
    return FAIL(UNIMPLEMENTED, "the console has no such route");
}

static status serve_data(core *catalogs, const http_server_request *request,
                         http_server_reply *reply) {
    arena *memory = request->memory;
    question asked = {core_request_new(catalogs, request->call, memory, http_server_peer(request),
                                       http_server_operation(request)),
                      request->query, .reply = json_hold(memory, json_object())};
    TRY(core_finish(asked.core, dispatch(&asked, request->path, &reply->labels)));
    const char *json = json_text_of(memory, asked.reply);
    if (asked.metadata.size > 0) {
        static const char opening[] = "{\"metadata\":";
        json = TEXT_CONCAT(memory, opening, ",", json + 1);
        reply->inset = asked.metadata;
        reply->inset_at = strlen(opening);
    }
    reply->content_type = "application/json";
    reply->body = slice_of_text(json);
    return OK;
}

static status serve(core *catalogs, const http_server_request *request, http_server_reply *reply) {
    if (!text_equal(request->method, "GET") && !text_equal(request->method, "HEAD")) {
        reply->code = 405;
        http_server_add_header(request, reply, "Allow", "GET, HEAD");
        return FAIL(UNIMPLEMENTED, "the console is read-only");
    }
    if (!text_starts_with(request->path, ROOT_PATH)) {
        /* Relative, so that it also holds behind a proxy that adds a prefix. */
        reply->code = 302;
        http_server_add_header(request, reply, "Location", "ui/");
        return OK;
    }
    if (text_starts_with(request->path, DATA_PATH)) {
        return serve_data(catalogs, request, reply);
    }
    reply->labels.route = "{file}";
    const page_file *file = page_file_named(request->path + strlen(ROOT_PATH));
    REQUIRE(file != NULL, UNIMPLEMENTED, "the console has no such file. It is at " ROOT_PATH);
    reply->content_type = file->content_type;
    reply->body = file->bytes();
    return OK;
}

static int http_code_of(reason why) {
    switch (reason_code(why)) {
    case CODE_INVALID_ARGUMENT:
        return 400;
    case CODE_UNAUTHENTICATED:
        return 401;
    case CODE_PERMISSION_DENIED:
        return 403;
    case CODE_NOT_FOUND:
    case CODE_UNIMPLEMENTED:
        return 404;
    case CODE_CANCELLED:
    case CODE_DEADLINE_EXCEEDED:
    case CODE_UNAVAILABLE:
        return 503;
    default:
        return 500;
    }
}

static void add_guards(const http_server_request *request, http_server_reply *reply) {
    for (size_t i = 0; i < COUNT_OF(guards); i++) {
        http_server_add_header(request, reply, guards[i].key, guards[i].value);
    }
}

static void refuse(UNUSED void *catalogs, const http_server_request *request, status why,
                   http_server_reply *reply) {
    buffer json = {0};
    buffer_append_text(&json, "{");
    json_append_text_member(&json, "message", why.message);
    buffer_append_text(&json, "}");
    reply->code = reply->code == 200 ? http_code_of(why.reason) : reply->code;
    reply->content_type = "application/json";
    reply->body = arena_adopt(request->memory, &json);
    http_server_add_header(request, reply, "Growler-Reason", reason_name(why.reason));
    add_guards(request, reply);
}

static void handle(void *catalogs, const http_server_request *request, http_server_reply *reply) {
    SCOPED(status_release) status result = serve(catalogs, request, reply);
    reply->labels.api = "console";
    reply->labels.outcome = result.reason;
    if (!failed(result)) {
        add_guards(request, reply);
        return;
    }
    refuse(catalogs, request, result, reply);
    if (reply->code == 500) {
        log_error("%s: %s", http_server_operation(request), result.message);
    }
}

bool console_serves(const char *path) {
    return text_equal(path, "/") || text_equal(path, "/ui") || text_starts_with(path, ROOT_PATH);
}

http_routes console_routes(core *catalogs) {
    return (http_routes){handle, refuse, catalogs};
}
