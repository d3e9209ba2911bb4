#include "lib/auth/oidc.h"

#include "lib/auth/jwt.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/cloud/endpoint.h"
#include "lib/http/client.h"

enum {
    FETCH_TIMEOUT_MS = 3000,
    FETCH_PAUSE_MS = 2000,    /* So that forged tokens can't make a flood of requests. */
    KEYS_FRESH_MS = 300000,   /* How long a key that the issuer withdraws may go on working. */
    KEYS_USABLE_MS = 3600000, /* The same, while the issuer is down. */
    CLOCK_SKEW_SECONDS = 30,
};
#define DOCUMENT_BYTES_MAX MIB

struct oidc {
    oidc_settings settings;
    http_client *http;

    pthread_mutex_t mutex; /* Guards the rest. */
    pthread_cond_t fetched;
    bool is_fetching;
    const jwt_keys *keys;
    int64_t keys_at_ms;
    int64_t pause_until_ms;
};

static status check_url(arena *memory, const char *url) {
    const char *server = NULL;
    TRY(endpoint_parse(memory, endpoint_server(memory, url), &server));
    const char *host = strchr(server, '/') + 2;
    host = arena_printf(memory, "%.*s", (int)strcspn(host, ":"), host);
    REQUIRE(text_starts_with(server, "https:") || text_equal(host, "127.0.0.1") ||
                text_equal(host, "localhost"),
            MISCONFIGURED, "%s must be https, or anyone on the way could supply the keys", server);
    return OK;
}

static void release(void *argument) {
    oidc *self = argument;
    shared_release(self->keys);
    http_client_free(self->http);
}

status oidc_new(arena *memory, oidc_settings settings, oidc **out) {
    *out = NULL;
    REQUIRE((settings.issuer == NULL) == (settings.audience == NULL) &&
                (settings.issuer != NULL || settings.keys_url == NULL),
            MISCONFIGURED, "OIDC needs both --oidc-issuer and --oidc-audience");
    if (settings.issuer == NULL) {
        return OK;
    }
    TRY(status_wrap(
        check_url(memory, settings.keys_url != NULL ? settings.keys_url : settings.issuer),
        "cannot use the OIDC issuer"));
    settings.principal_claim = settings.principal_claim == NULL ? "sub" : settings.principal_claim;
    settings.groups_claim = settings.groups_claim == NULL ? "groups" : settings.groups_claim;
    *out = arena_defer(memory, release, ARENA_NEW(memory, oidc));
    **out = (oidc){settings, .http = http_client_new()};
    return OK;
}

static status download(oidc *self, arena *memory, const char *url, slice *out) {
    TRY(check_url(memory, url));
    http_fetch request = {"GET", url, .answer_bytes_max = DOCUMENT_BYTES_MAX,
                          .timeout_ms = FETCH_TIMEOUT_MS};
    http_answer answer;
    TRY(status_wrap(http_client_fetch(self->http, &CALL_WITHIN_MS(2 * FETCH_TIMEOUT_MS), memory,
                                      &request, &answer),
                    "%s", url));
    REQUIRE(answer.code == 200, SERVICE_UNAVAILABLE, "%s answered HTTP %d", url, answer.code);
    *out = answer.body;
    return OK;
}

static size_t length_without_slash(const char *url) {
    return strlen(url) - text_ends_with(url, "/");
}

static status download_keys(oidc *self, const jwt_keys **out) {
    SCOPED(arena_release) arena scratch = {0};
    const char *issuer = self->settings.issuer;
    const char *url = self->settings.keys_url;
    slice body = {0};
    if (url == NULL) {
        json_t *document = NULL;
        TRY(download(self, &scratch,
                     arena_printf(&scratch, "%.*s/.well-known/openid-configuration",
                                  (int)length_without_slash(issuer), issuer),
                     &body));
        TRY(json_parse(&scratch, body, &document));
        TRY(json_required_text(document, "jwks_uri", &url));
    }
    TRY(download(self, &scratch, url, &body));
    return jwt_keys_parse(body, out);
}

/* The mutex is held, and let go meanwhile. */
static void refresh(oidc *self) {
    self->is_fetching = true;
    pthread_mutex_unlock(&self->mutex);
    const jwt_keys *fresh = NULL;
    log_failure("reading the OIDC issuer's keys", download_keys(self, &fresh));
    pthread_mutex_lock(&self->mutex);
    if (fresh != NULL) {
        SHARED_REPLACE(self->keys, fresh);
        self->keys_at_ms = clock_steady_ms();
    }
    self->pause_until_ms = clock_steady_ms() + FETCH_PAUSE_MS;
    self->is_fetching = false;
    pthread_cond_broadcast(&self->fetched);
}

/* `wants_new` is for a token that the present keys don't explain: the issuer may have rotated. */
static status hold_keys(oidc *self, const call *caller, arena *memory, bool wants_new,
                        const jwt_keys **out) {
    LOCK_SCOPE(&self->mutex);
    wants_new = wants_new || self->keys == NULL;
    bool is_old = clock_steady_ms() - self->keys_at_ms > KEYS_FRESH_MS;
    if ((wants_new || is_old) && !self->is_fetching && clock_steady_ms() >= self->pause_until_ms) {
        refresh(self);
    }
    while (self->is_fetching &&
           (wants_new || clock_steady_ms() - self->keys_at_ms > KEYS_USABLE_MS)) {
        TRY(call_check(caller));
        call_wait(caller, &self->fetched, &self->mutex);
    }
    REQUIRE(self->keys != NULL && clock_steady_ms() - self->keys_at_ms <= KEYS_USABLE_MS,
            SERVICE_UNAVAILABLE, "the OIDC issuer's keys cannot be read: see the catalog's log");
    *out = arena_hold(memory, shared_retain(self->keys));
    return OK;
}

/* A claim's own name, or else a path such as `realm_access.roles`. */
static const json_t *claim_at(arena *memory, const json_t *claims, const char *name) {
    if (json_member(claims, name) != NULL) {
        return json_member(claims, name);
    }
    text_list path = text_split(memory, name, '.');
    for (size_t i = 0; i < path.count; i++) {
        claims = json_member(claims, path.items[i]);
    }
    return claims;
}

/* A claim may be one text or an array of them. */
static text_list texts_of(arena *memory, const json_t *claim) {
    text_list texts = {0};
    for (size_t i = 0; i < MAX(json_array_size(claim), 1); i++) {
        const char *text =
            json_string_value(json_is_array(claim) ? json_array_get(claim, i) : claim);
        if (text != NULL) {
            ARENA_PUSH(memory, texts.items, texts.count, text);
        }
    }
    return texts;
}

static status check_claims(const oidc_settings *wanted, arena *memory, const json_t *claims) {
    const char *issuer = json_string_value(json_member(claims, "iss"));
    size_t length = length_without_slash(wanted->issuer);
    REQUIRE(issuer != NULL && length_without_slash(issuer) == length &&
                strncmp(issuer, wanted->issuer, length) == 0,
            UNAUTHENTICATED, "the token is from another issuer");
    REQUIRE(text_list_has(texts_of(memory, json_member(claims, "aud")), wanted->audience),
            UNAUTHENTICATED, "the token's audience is not `%s`", wanted->audience);
    double now = (double)clock_wall_ms() / 1000;
    REQUIRE(json_is_number(json_member(claims, "exp")), UNAUTHENTICATED, "the token has no expiry");
    REQUIRE(json_number_value(json_member(claims, "exp")) > now, UNAUTHENTICATED,
            "the token has expired");
    const json_t *start = json_member(claims, "nbf");
    REQUIRE(start == NULL || json_is_number(start), UNAUTHENTICATED,
            "the token's `nbf` is not a number");
    REQUIRE(json_number_value(start) <= now + CLOCK_SKEW_SECONDS, UNAUTHENTICATED,
            "the token is not valid yet");
    return OK;
}

status oidc_verify(oidc *self, const call *caller, arena *memory, const char *token,
                   const char **principal, text_list *groups) {
    jwt parsed;
    const jwt_keys *keys = NULL;
    TRY(jwt_parse(memory, token, &parsed));
    TRY(check_claims(&self->settings, memory, parsed.claims));
    TRY(hold_keys(self, caller, memory, false, &keys));
    if (!jwt_is_signed_by(&parsed, keys)) {
        TRY(hold_keys(self, caller, memory, true, &keys));
        REQUIRE(jwt_is_signed_by(&parsed, keys), UNAUTHENTICATED,
                "the token is not signed by a key of its issuer");
    }
    *principal = json_string_value(claim_at(memory, parsed.claims, self->settings.principal_claim));
    REQUIRE(!text_is_empty(*principal), UNAUTHENTICATED, "the token lacks the claim `%s`",
            self->settings.principal_claim);
    *groups = texts_of(memory, claim_at(memory, parsed.claims, self->settings.groups_claim));
    return OK;
}
