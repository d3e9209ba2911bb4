/* The client-credentials exchange (RFC 6749, section 4.4) behind a stock client's `credential=`. */
#include <strings.h>

#include "lib/cloud/digest.h"
#include "lib/http/uri.h"
#include "services/catalog/iceberg_rest/handlers.h"

#define BASIC "Basic "

/* A name may hold colons, as a SPIFFE id does, and a key holds none. */
static void split_credential(arena *memory, const char *both, const char **id,
                             const char **secret) {
    const char *colon = strrchr(both, ':');
    *id = colon == NULL ? NULL : arena_printf(memory, "%.*s", (int)(colon - both), both);
    *secret = colon == NULL ? both : colon + 1;
}

static status exchange_key(exchange *self, const char **error) {
    arena *memory = self->memory;
    properties form;
    SCOPED(status_release)
    status decoded = uri_decode_query(memory, (const char *)self->request->body.data, &form);
    REQUIRE(!failed(decoded), INVALID_ARGUMENT, "the body must be a form");
    /* Java renews a token as a token exchange, with the client's secret once that fails without. */
    const char *grant = properties_get(form, "grant_type");
    *error = "unsupported_grant_type";
    REQUIRE(grant != NULL && (text_equal(grant, "client_credentials") ||
                              text_equal(grant, "urn:ietf:params:oauth:grant-type:token-exchange")),
            INVALID_ARGUMENT, "`grant_type` must be client_credentials");
    *error = "invalid_client";
    const char *id = properties_get(form, "client_id");
    const char *secret = properties_get(form, "client_secret");
    const char *header = http_server_header(self->request, "Authorization");
    slice basic = {0};
    if (secret != NULL) {
        split_credential(memory,
                         text_is_empty(id) ? secret : arena_printf(memory, "%s:%s", id, secret),
                         &id, &secret);
    } else if (header != NULL && strncasecmp(header, BASIC, strlen(BASIC)) == 0 &&
               digest_from_base64(memory, header + strlen(BASIC), &basic)) {
        split_credential(memory, arena_text_from(memory, basic), &id, &secret);
    }
    REQUIRE(secret != NULL, UNAUTHENTICATED, "send an API key as the client's secret");
    issued_token token;
    TRY(core_exchange_key(self->core, id, text_trim(memory, secret), &token));
    buffer_append_text(&self->json, "{");
    json_append_text_member(&self->json, "access_token", token.text);
    json_append_text_member(&self->json, "token_type", "bearer");
    json_append_text_member(&self->json, "issued_token_type",
                            "urn:ietf:params:oauth:token-type:access_token");
    json_append_int_member(&self->json, "expires_in", token.life_seconds);
    buffer_append_text(&self->json, "}");
    return OK;
}

status rest_issue_token(exchange *self) {
    const char *error = "invalid_request";
    http_server_add_header(self->request, self->reply, "Cache-Control", "no-store");
    status result = exchange_key(self, &error);
    if (result.reason == REASON_UNAUTHENTICATED || result.reason == REASON_INVALID_ARGUMENT) {
        self->reply->code = result.reason == REASON_UNAUTHENTICATED ? 401 : 400;
        buffer_append_text(&self->json, "{");
        json_append_text_member(&self->json, "error", error);
        json_append_text_member(&self->json, "error_description", result.message);
        buffer_append_text(&self->json, "}");
        self->renders_own_failure = true;
    }
    return result;
}
