/* What handlers ask of a request, and add to a reply. */
#include <microhttpd.h>

#include "lib/http/server.h"

const char *http_server_operation(const http_server_request *request) {
    /* Cut short, as anyone can have it logged. */
    char *line = arena_printf(request->memory, "%.16s %.1024s", request->method, request->path);
    text_repair_utf8(line);
    return line;
}

status http_server_check_json(const http_server_request *request) {
    static const char *const of_forms[] = {"text/plain", "application/x-www-form-urlencoded",
                                           "multipart/form-data"};
    const char *type = http_server_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    for (size_t i = 0; type != NULL && i < COUNT_OF(of_forms); i++) {
        REQUIRE(strcasestr(type, of_forms[i]) != type, INVALID_ARGUMENT,
                "send the header `Content-Type: application/json`: `%s` is refused, because a web "
                "page can send it",
                of_forms[i]);
    }
    return OK;
}

status http_server_query_flag(const http_server_request *request, const char *name, bool *out) {
    const char *text = properties_get(request->query, name);
    *out = false;
    REQUIRE(text == NULL || text_to_bool(text, out), INVALID_ARGUMENT,
            "`%s` must be true or false, not `%s`", name, text);
    return OK;
}

void http_server_add_header(const http_server_request *request, http_server_reply *reply,
                            const char *name, const char *value) {
    ARENA_PUSH(request->memory, reply->headers, reply->header_count, (property){name, value});
}
