#include "cli/transfer/session.h"

#include "cli/remote.h"
#include "lib/base/clock.h"
#include "lib/cloud/endpoint.h"
#include "lib/http/client.h"
#include "lib/http/uri.h"

#define HOW_TO_SIGN_IN "set $GROWLER_SOURCE_TOKEN or $GROWLER_SOURCE_CREDENTIAL"

enum { ATTEMPTS_MAX = 5, RETRY_FIRST_MS = 200, RETRY_AFTER_S_MAX = 60, REQUEST_MS_MAX = 120000 };
enum { ANSWER_BYTES_MAX = 512 * MIB, EXPLANATION_BYTES_MAX = 500 };
enum { HTTP_OK = 200, HTTP_UNAUTHORIZED = 401, HTTP_TOKEN_EXPIRED = 419 };

struct session {
    session_settings settings;
    http_client *http;
    const char *client_id; /* Or NULL. */
    const char *client_secret;

    pthread_mutex_t lock;
    arena tokens; /* Every one so far, as a request may still use an earlier one. */
    const char *token;
};

bool session_is_this_machine(arena *memory, const char *url) {
    const char *host = strstr(url, "//") + 2;
    size_t size = host[0] == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":/");
    return remote_is_this_machine(arena_printf(memory, "%.*s", (int)size, host));
}

static bool may_pass(int code) {
    return code == 429 || code == 502 || code == 503 || code == 504;
}

static status fetch(const session *self, arena *memory, http_fetch request, http_answer *out) {
    request.answer_bytes_max = ANSWER_BYTES_MAX;
    /* A secret for this machine may be in plain text, which a proxy would take elsewhere. */
    request.bypasses_proxy = session_is_this_machine(memory, request.url);
    for (int attempt = 1;; attempt++) {
        *out = (http_answer){0};
        SCOPED(status_release)
        status sent =
            http_client_fetch(self->http, &CALL_WITHIN_MS(REQUEST_MS_MAX), memory, &request, out);
        if (attempt == ATTEMPTS_MAX ||
            (failed(sent) ? sent.reason != REASON_SERVICE_UNAVAILABLE : !may_pass(out->code))) {
            return status_wrap(TAKE(sent), "no answer from %s",
                               endpoint_server(memory, request.url));
        }
        const char *asked = properties_get(out->headers, "retry-after");
        int64_t asked_s = 0;
        bool is_asked = asked != NULL && text_to_int64(asked, &asked_s) && asked_s >= 0;
        clock_sleep_ms(is_asked ? MIN(asked_s, RETRY_AFTER_S_MAX) * 1000
                                : RETRY_FIRST_MS << (attempt - 1));
    }
}

static void blot_out(char *text, const char *secret) {
    for (char *at = text; secret[0] != '\0' && (at = strstr(at, secret)) != NULL;) {
        memset(at, '*', strlen(secret));
        at += strlen(secret);
    }
}

/* "HTTP 403: the server's words", which may quote what it was sent. */
static const char *explain(const session *self, arena *memory, const http_answer *answer,
                           const char *token) {
    if (answer->code / 100 == 3) {
        return arena_printf(memory, "HTTP %d, a redirect, which is not followed", answer->code);
    }
    json_t *body = NULL;
    status_release(json_parse(memory, answer->body, &body));
    const json_t *candidates[] = {json_member(json_member(body, "error"), "message"),
                                  json_member(body, "error_description"),
                                  json_member(body, "error"), json_member(body, "message")};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (json_is_string(candidates[i])) {
            char *words = arena_text(memory, json_string_value(candidates[i]));
            blot_out(words, token == NULL ? "" : token);
            if (self->client_secret != NULL) {
                blot_out(words, self->client_secret);
                blot_out(words, uri_encode(memory, self->client_secret, URI_ENCODE_SLASH));
            }
            words[strnlen(words, EXPLANATION_BYTES_MAX)] = '\0';
            text_repair_utf8(words);
            return arena_printf(memory, "HTTP %d: %s", answer->code, words);
        }
    }
    return arena_printf(memory, "HTTP %d", answer->code);
}

static status adopt_token(session *self, const char *token) {
    REQUIRE(!text_is_empty(token) && !text_has_control(token), INVALID_ARGUMENT,
            "the source's token is empty, or is more than one line");
    self->token = arena_text(&self->tokens, token);
    return OK;
}

static const char *form_field(arena *memory, const char *name, const char *value) {
    return text_is_empty(value)
               ? ""
               : TEXT_CONCAT(memory, "&", name, "=", uri_encode(memory, value, URI_ENCODE_SLASH));
}

static status sign_in(session *self) {
    SCOPED(arena_release) arena scratch = {0};
    const char *form = TEXT_CONCAT(&scratch, "grant_type=client_credentials",
                                   form_field(&scratch, "client_id", self->client_id),
                                   form_field(&scratch, "client_secret", self->client_secret),
                                   form_field(&scratch, "scope", self->settings.scope));
    http_fetch request = {
        "POST", self->settings.oauth_url,
        PROPERTIES(&scratch, {"Content-Type", "application/x-www-form-urlencoded"}),
        .body = slice_of_text(form)};
    http_answer answer;
    TRY(fetch(self, &scratch, request, &answer));
    REQUIRE(answer.code == HTTP_OK, MISCONFIGURED,
            "%s gave no token (%s): check the credential, --source-scope and --source-oauth-url",
            request.url, explain(self, &scratch, &answer, NULL));
    json_t *body = NULL;
    status_release(json_parse(&scratch, answer.body, &body)); /* Its message would quote a token. */
    const char *token = json_string_value(json_member(body, "access_token"));
    REQUIRE(token != NULL, INVALID_ARGUMENT,
            "%s answered with no `access_token`: check --source-oauth-url", request.url);
    return adopt_token(self, token);
}

/* Gives a token other than `refused`, which another thread may have fetched. */
static status take_token(session *self, const char *refused, const char **out) {
    LOCK_SCOPE(&self->lock);
    TRY(self->client_secret != NULL && self->token == refused ? sign_in(self) : OK);
    *out = self->token;
    return OK;
}

static status get_as(const session *self, arena *memory, const char *url, const char *token,
                     http_answer *out) {
    http_fetch request = {"GET", url,
                          .headers = PROPERTIES(memory, {"Accept", "application/json"})};
    if (token != NULL) {
        request.headers = properties_merge(
            memory, request.headers,
            PROPERTIES(memory, {"Authorization", TEXT_CONCAT(memory, "Bearer ", token)}));
    }
    return fetch(self, memory, request, out);
}

static bool refuses_identity(const http_answer *answer) {
    return answer->code == HTTP_UNAUTHORIZED || answer->code == HTTP_TOKEN_EXPIRED;
}

status session_get(session *self, arena *memory, const char *url, json_t **out, int *code) {
    *code = 0;
    const char *token = NULL;
    http_answer answer;
    TRY(take_token(self, NULL, &token));
    TRY(get_as(self, memory, url, token, &answer));
    if (refuses_identity(&answer) && self->client_secret != NULL) {
        TRY(take_token(self, token, &token));
        TRY(get_as(self, memory, url, token, &answer));
    }
    /* Not PERMISSION_DENIED, which would bring advice on this catalog's own privileges. */
    REQUIRE(!refuses_identity(&answer), MISCONFIGURED, "the source %s (%s): " HOW_TO_SIGN_IN,
            token == NULL ? "needs an identity" : "refuses the token",
            explain(self, memory, &answer, token));
    REQUIRE(!may_pass(answer.code), SERVICE_UNAVAILABLE, "the source keeps answering %s",
            explain(self, memory, &answer, token));
    *code = answer.code;
    REQUIRE(answer.code == HTTP_OK, MISCONFIGURED, "the source answered %s",
            explain(self, memory, &answer, token));
    /* The parser's message would quote the text, which may hold a vended key. */
    SCOPED(status_release) status parsed = json_parse(memory, answer.body, out);
    REQUIRE(!failed(parsed), INVALID_ARGUMENT, "the source's answer is not a JSON object");
    return OK;
}

static void session_release(void *block) {
    session *self = block;
    http_client_free(self->http);
    arena_release(&self->tokens);
}

status session_open(arena *memory, session_settings settings, session **out) {
    session *self = *out = ARENA_NEW(memory, session);
    *self = (session){.settings = settings, .http = http_client_new()};
    arena_defer(memory, session_release, self);
    if (settings.credential != NULL) {
        const char *colon = strchr(settings.credential, ':');
        self->client_secret = colon == NULL ? settings.credential : colon + 1;
        self->client_id = colon == NULL
                              ? NULL
                              : arena_printf(memory, "%.*s", (int)(colon - settings.credential),
                                             settings.credential);
    }
    return settings.token == NULL ? OK : adopt_token(self, settings.token);
}
