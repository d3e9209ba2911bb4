#include <strings.h>

#include "lib/auth/api_key.h"
#include "lib/base/clock.h"
#include "services/catalog/core/entries.h"

#define BEARER "Bearer "

enum { TOKEN_LIFE_SECONDS = 3600 };

static const StoredEntry *find_key(const state *registry, const char *id) {
    return directory_find(&registry->entries, NO_PARENT, GROUP_API_KEYS, id);
}

static status check_api_key(core_request request, const char *bearer,
                            const StoredApiKeyEntry **out) {
    api_key_claim claim;
    const state *registry = NULL;
    TRY(api_key_parse(request.memory, bearer, &claim));
    TRY(core_recent_registry(request, &registry));
    if (find_key(registry, claim.id) == NULL) {
        TRY(core_read_registry(request, &registry));
    }
    const StoredEntry *entry = find_key(registry, claim.id);
    REQUIRE(entry != NULL, UNAUTHENTICATED, "the API key is unknown, or was dropped");
    *out = entry->api_key;
    int64_t now_ms = clock_wall_ms();
    TRY(api_key_verify(&claim, slice_of_proto((*out)->verifier), now_ms));
    REQUIRE((*out)->expire_time_ms == 0 || (*out)->expire_time_ms > now_ms, UNAUTHENTICATED,
            "the API key has expired");
    return OK;
}

static status prove_bearer(core_request request, const char **name) {
    const char *header = request.who->from.authorization;
    REQUIRE(strncasecmp(header, BEARER, strlen(BEARER)) == 0, UNAUTHENTICATED,
            "the `authorization` header must be `Bearer TOKEN`");
    const char *bearer = text_trim(request.memory, header + strlen(BEARER));
    if (api_key_is_ours(bearer)) {
        const StoredApiKeyEntry *key = NULL;
        TRY(check_api_key(request, bearer, &key));
        *name = key->principal;
        return OK;
    }
    /* Not taken for no token, or an engine that lost its user's would act with its own rights. */
    REQUIRE(!text_equal(bearer, "None"), UNAUTHENTICATED,
            "the token is `None`, which PyIceberg sends when it has none: give it a `credential` "
            "or a `token`, or set `auth.type` to `noop` to be known by a certificate or a proxy");
    oidc *issuer = request.core->settings.issuer;
    REQUIRE(issuer != NULL, UNAUTHENTICATED,
            "the token is not an API key, and the catalog has no --oidc-issuer");
    TRY(oidc_verify(issuer, request.call, request.memory, bearer, name, &request.who->groups));
    REQUIRE(!text_starts_with(*name, "spiffe://"), UNAUTHENTICATED,
            "only a certificate or a trusted proxy can prove a SPIFFE id");
    return OK;
}

status core_authenticate(core_request request) {
    requester *who = request.who;
    if (!exposure_of_process()->authenticates) {
        who->name = ANONYMOUS;
        who->is_unlimited = true;
        return OK;
    }
    /* A token comes first: an engine in a mesh may be acting for its user. */
    const char *name = who->from.workload;
    TRY(who->from.authorization != NULL ? prove_bearer(request, &name) : OK);
    REQUIRE(name != NULL, UNAUTHENTICATED,
            "send a bearer token, an API key or a client certificate");
    TRY(status_as(REASON_UNAUTHENTICATED, check_principal_name(name)));
    const state *registry = NULL;
    TRY(core_recent_registry(request, &registry));
    who->name = name;
    who->is_unlimited =
        directory_find(&registry->entries, NO_PARENT, GROUP_ADMINISTRATORS, name) != NULL;
    return OK;
}

core_request core_request_new(core *self, const call *caller, arena *memory, peer from,
                              const char *operation) {
    requester *who = ARENA_NEW(memory, requester);
    *who = (requester){from, .operation = operation};
    return (core_request){self, caller, memory, who};
}

void core_act_as_service(core_request request, const char *name) {
    request.who->name = name;
    request.who->is_unlimited = true;
}

core_request core_own_request(core *self, const call *caller, arena *memory, const char *name) {
    core_request request = core_request_new(self, caller, memory, (peer){0}, "");
    core_act_as_service(request, name);
    return request;
}

status core_exchange_key(core_request request, const char *principal, const char *secret,
                         issued_token *out) {
    const StoredApiKeyEntry *key = NULL;
    api_key_claim claim;
    TRY(api_key_parse(request.memory, secret, &claim));
    REQUIRE(!claim.is_token, UNAUTHENTICATED,
            "the client's secret must be an API key, not a token");
    TRY(check_api_key(request, secret, &key));
    REQUIRE(text_is_empty(principal) || text_equal(principal, key->principal) ||
                text_equal(principal, claim.id),
            UNAUTHENTICATED, "the client's id must be the key's principal or the key's id");
    request.who->name = key->principal;
    int64_t now_ms = clock_wall_ms();
    int64_t life_ms = key->expire_time_ms == 0 ? INT64_MAX : key->expire_time_ms - now_ms;
    out->life_seconds = MIN(TOKEN_LIFE_SECONDS, life_ms / 1000);
    out->text = api_key_issue_token(request.memory, secret, now_ms + out->life_seconds * 1000);
    /* Audited as a change, though nothing is committed. */
    if (log_audits()) {
        audit_change(request, "issue_token", json_pack("{ss}", "api_key", claim.id));
    }
    return OK;
}
