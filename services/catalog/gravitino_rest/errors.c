/* Gravitino's clients choose an exception by `code` and `type`. */
#include "services/catalog/gravitino_rest/exchange.h"

typedef struct {
    int http_code;
    int code;
    const char *type;
    const char *after_subject; /* If set, the route's subject goes between `type` and this. */
} gravitino_error;

static gravitino_error error_for(reason why) {
    static const gravitino_error missing[] = {
        [REASON_METALAKE_NOT_FOUND] = {404, 1003, "NoSuchMetalakeException", NULL},
        [REASON_CATALOG_NOT_FOUND] = {404, 1003, "NoSuchCatalogException", NULL},
        [REASON_NAMESPACE_NOT_FOUND] = {404, 1003, "NoSuchSchemaException", NULL},
        [REASON_TABLE_NOT_FOUND] = {404, 1003, "NoSuchTableException", NULL},
        [REASON_FILESET_NOT_FOUND] = {404, 1003, "NoSuchFilesetException", NULL},
        [REASON_MODEL_NOT_FOUND] = {404, 1003, "NoSuchModelException", NULL},
        [REASON_MODEL_VERSION_NOT_FOUND] = {404, 1003, "NoSuchModelVersionException", NULL},
        [REASON_DEFINITION_NOT_FOUND] = {404, 1003, "NoSuch", "Exception"},
    };
    if (why < COUNT_OF(missing) && missing[why].code != 0) {
        return missing[why];
    }
    if (why == REASON_NOT_EMPTY) {
        return (gravitino_error){409, 1005, "NonEmpty", "Exception"};
    }
    switch (why == REASON_STORAGE_REFUSED ? CODE_UNAVAILABLE : reason_code(why)) {
    case CODE_INVALID_ARGUMENT:
        return (gravitino_error){400, 1001, "IllegalArgumentException", NULL};
    case CODE_UNAUTHENTICATED:
        return (gravitino_error){401, 1011, "UnauthorizedException", NULL};
    case CODE_PERMISSION_DENIED:
        return (gravitino_error){403, 1008, "ForbiddenException", NULL};
    case CODE_NOT_FOUND:
        return (gravitino_error){404, 1003, "NotFoundException", NULL};
    case CODE_UNIMPLEMENTED:
        return (gravitino_error){405, 1006, "UnsupportedOperationException", NULL};
    case CODE_ALREADY_EXISTS:
        return (gravitino_error){409, 1004, "", "AlreadyExistsException"};
    case CODE_CANCELLED:
    case CODE_DEADLINE_EXCEEDED:
    case CODE_UNAVAILABLE:
        return (gravitino_error){503, 1007, "ConnectionFailedException", NULL};
    default:
        return (gravitino_error){500, 1002, "RuntimeException", NULL};
    }
}

static bool is_missing_object(reason why) {
    return reason_code(why) == CODE_NOT_FOUND && why != REASON_METALAKE_NOT_FOUND &&
           why != REASON_DEFINITION_NOT_FOUND;
}

void gravitino_render_failure(const http_server_request *request, const char *subject, bool governs,
                              status why, http_server_reply *reply) {
    arena *memory = request->memory;
    gravitino_error error = error_for(why.reason);
    if (governs && is_missing_object(why.reason)) {
        error.type = "NoSuchMetadataObjectException";
    }
    if (why.reason == REASON_ALREADY_EXISTS && text_equal(subject, "ModelVersion")) {
        error.after_subject = "AliasesAlreadyExistException";
    }
    /* One route may name several kinds, and the message begins with the one that is missing. */
    if (why.reason == REASON_DEFINITION_NOT_FOUND) {
        subject = arena_printf(memory, "%.*s", (int)strcspn(why.message, " "), why.message);
    }
    const char *type = error.after_subject == NULL ? error.type
                                                   : arena_printf(memory, "%s%s%s", error.type,
                                                                  subject, error.after_subject);
    const char *advice = why.reason == REASON_METALAKE_NOT_FOUND
                             ? ". To create it: POST /api/metalakes with {\"name\": \"NAME\"}"
                             : "";
    /* Without `stack`, the Python client drops the message. */
    json_t *body = json_hold(memory, json_pack("{si ss ss+ s[]}", "code", error.code, "type", type,
                                               "message", why.message, advice, "stack"));
    reply->code = reply->code == 200 ? error.http_code : reply->code;
    reply->content_type = "application/json";
    reply->body = slice_of_text(json_text_of(memory, body));
    http_server_add_header(request, reply, "Growler-Reason", reason_name(why.reason));
}
