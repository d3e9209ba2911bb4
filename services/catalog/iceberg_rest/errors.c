/* Engines delete their data files after a 4xx, and resend after Retry-After. So both are only for
 * what was certainly not applied, and a reason that isn't listed here is a 500. */
#include "services/catalog/iceberg_rest/exchange.h"

typedef struct {
    int code;
    const char *type;
    bool may_resend;
} rest_error;

static rest_error error_for(reason why) {
    static const rest_error errors[] = {
        [REASON_INVALID_ARGUMENT] = {400, "BadRequestException", false},
        [REASON_LIMIT_EXCEEDED] = {400, "BadRequestException", false},
        [REASON_REQUEST_ID_REUSED] = {400, "BadRequestException", false},
        [REASON_UNAUTHENTICATED] = {401, "NotAuthorizedException", false},
        [REASON_PERMISSION_DENIED] = {403, "ForbiddenException", false},
        [REASON_METALAKE_NOT_FOUND] = {404, "NoSuchWarehouseException", false},
        [REASON_CATALOG_NOT_FOUND] = {404, "NoSuchWarehouseException", false},
        [REASON_NAMESPACE_NOT_FOUND] = {404, "NoSuchNamespaceException", false},
        [REASON_TABLE_NOT_FOUND] = {404, "NoSuchTableException", false},
        [REASON_VIEW_NOT_FOUND] = {404, "NoSuchViewException", false},
        [REASON_FILE_NOT_FOUND] = {404, "NotFoundException", false},
        [REASON_UNIMPLEMENTED] = {404, "NotFoundException", false},
        [REASON_ALREADY_EXISTS] = {409, "AlreadyExistsException", false},
        [REASON_NOT_EMPTY] = {409, "NamespaceNotEmptyException", false},
        [REASON_REQUIREMENT_FAILED] = {409, "CommitFailedException", false},
        [REASON_PROPERTY_CONFLICT] = {422, "UnprocessableEntityException", false},
        [REASON_COMMIT_STATE_UNKNOWN] = {500, "CommitStateUnknownException", false},
        [REASON_CREDENTIALS_UNAVAILABLE] = {503, "ServiceUnavailableException", false},
        [REASON_STORAGE_REFUSED] = {503, "ServiceUnavailableException", false},
        [REASON_CANCELLED] = {503, "ServiceUnavailableException", true},
        [REASON_DEADLINE_EXCEEDED] = {503, "ServiceUnavailableException", true},
        [REASON_OVERLOADED] = {503, "ServiceUnavailableException", true},
        [REASON_CONTENDED] = {503, "ServiceUnavailableException", true},
        [REASON_SERVICE_UNAVAILABLE] = {503, "ServiceUnavailableException", true},
        [REASON_STORAGE_UNAVAILABLE] = {503, "ServiceUnavailableException", true},
        [REASON_STORAGE_THROTTLED] = {503, "ServiceUnavailableException", true},
    };
    bool listed = why < COUNT_OF(errors) && errors[why].code != 0;
    return listed ? errors[why] : (rest_error){500, "ServiceFailureException", false};
}

static void render_body(const http_server_request *request, status why, const char *type,
                        http_server_reply *reply) {
    buffer json = {0};
    buffer_append_text(&json, "{\"error\":{");
    json_append_text_member(&json, "message", why.message);
    json_append_text_member(&json, "type", type);
    json_append_int_member(&json, "code", reply->code);
    buffer_append_text(&json, "}}");
    reply->content_type = "application/json";
    reply->body = arena_adopt(request->memory, &json);
    http_server_add_header(request, reply, "Growler-Reason", reason_name(why.reason));
}

void render_refusal(const http_server_request *request, status why, http_server_reply *reply) {
    render_body(request, why, error_for(why.reason).type, reply);
}

void render_failure(const exchange *self, status why) {
    rest_error error = error_for(why.reason);
    /* Java's view API promises this type. For tables, only the other makes a writer clean up. */
    if (self->kind == RELATION_VIEW && why.reason == REASON_INVALID_ARGUMENT) {
        error.type = "IllegalArgumentException";
    }
    self->reply->code = error.code;
    if (error.may_resend) {
        http_server_add_header(self->request, self->reply, "Retry-After", "1");
    }
    render_body(self->request, why, error.type, self->reply);
}
