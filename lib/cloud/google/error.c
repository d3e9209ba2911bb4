#include "lib/cloud/google/error.h"

#include "lib/json/json.h"

static const char *text_at(const json_t *object, const char *name) {
    const char *text = json_string_value(json_member(object, name));
    return text == NULL ? "" : text;
}

/* A download's failure comes with no code. These are the ones that the API gives elsewhere. */
static const char *usual_code(int http_code) {
    switch (http_code) {
    case 401:
        return "authError";
    case 403:
        return "forbidden";
    case 404:
        return "notFound";
    default:
        return "";
    }
}

cloud_error google_error(arena *memory, const http_answer *answer) {
    json_t *reply = NULL;
    status_release(json_parse(memory, answer->body, &reply));
    const json_t *error = json_member(reply, "error");
    if (json_is_string(error)) {
        return cloud_error_new(memory, answer->code, json_string_value(error),
                               text_at(reply, "error_description"));
    }
    const char *code = text_at(json_array_get(json_member(error, "errors"), 0), "reason");
    if (code[0] == '\0') {
        code = text_at(error, "status");
    }
    if (code[0] == '\0' || strchr(code, ' ') != NULL) { /* Emulators put a phrase there. */
        code = usual_code(answer->code);
    }
    return cloud_error_new(memory, answer->code, code,
                           error != NULL ? text_at(error, "message")
                                         : arena_text_from(memory, answer->body));
}
