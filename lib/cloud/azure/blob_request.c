#include "lib/cloud/azure/blob_request.h"

#include "lib/base/uuid.h"
#include "lib/cloud/allowed.h"
#include "lib/http/uri.h"

enum { REQUEST_SAS_LIFE_MS = 10 * 60 * 1000 };

/* What may be signed. Other parameters and headers would change what a request is: `?comp=lease`
 * locks a blob, and `x-ms-copy-source` reads from anywhere. */
typedef struct {
    const char *method;
    const char *comp; /* The value of the query parameter. */
    const char *parameters;
    const char *headers;
    const char *permissions; /* That a SAS needs for it. */
} operation;

#define CONDITIONS "content-type,if-match,if-none-match"

static const operation listing = {"GET", "list", "comp,marker,maxresults,restype", "", "l"};
static const operation renaming = {
    "PUT", "", "", CONDITIONS "," AZURE_RENAME_HEADER ",x-ms-source-if-match", "wm"};
static const operation on_blob[] = {
    {"GET", "", "", "if-none-match,x-ms-range", "r"},
    {"PUT", "", "", CONDITIONS ",x-ms-blob-type", "w"},
    {"PUT", "appendblock", "comp", CONDITIONS ",x-ms-blob-condition-appendpos", "a"},
    {"DELETE", "", "", "", "d"},
};

location azure_staged_location(arena *memory, location target, const char *id) {
    target.path = arena_printf(memory, "%s.staged-%s", target.path, id);
    return target;
}

bool azure_is_plain_http(const char *endpoint) {
    return endpoint != NULL && text_starts_with(endpoint, "http://");
}

static bool fits(const operation *kind, const storage_request *request) {
    const char *comp = properties_get(request->query, "comp");
    return text_equal(kind->method, request->method) &&
           text_equal(kind->comp, comp == NULL ? "" : comp);
}

static const operation *operation_of(const storage_request *request) {
    if (request->is_listing) {
        return fits(&listing, request) ? &listing : NULL;
    }
    if (properties_get(request->headers, AZURE_RENAME_HEADER) != NULL) {
        return fits(&renaming, request) ? &renaming : NULL;
    }
    for (size_t i = 0; i < COUNT_OF(on_blob); i++) {
        if (fits(&on_blob[i], request)) {
            return &on_blob[i];
        }
    }
    return NULL;
}

/* NULL where the request is signed with Shared Key. */
static const char *sas_for(arena *memory, const azure_signer *signer, azure_grant grant,
                           int64_t time_ms) {
    if (signer->sas != NULL || signer->key.delegation.count == 0) {
        return signer->sas;
    }
    grant.start_ms = time_ms - AZURE_CLOCK_SKEW_MS;
    grant.expiry_ms = time_ms + REQUEST_SAS_LIFE_MS;
    grant.allows_http = azure_is_plain_http(signer->endpoint);
    return azure_sas(memory, &signer->key, &grant);
}

/* The source is reached with a SAS of its own. */
static status name_source(arena *memory, const azure_signer *signer, const storage_request *request,
                          int64_t time_ms, properties *out) {
    const char *id = properties_get(request->headers, AZURE_RENAME_HEADER);
    REQUIRE(uuid_parse(id, &(uuid){0}), INVALID_ARGUMENT, "only a staged blob can be renamed");
    azure_place staged = azure_place_of(memory, azure_staged_location(memory, request->place, id));
    const char *sas =
        sas_for(memory, signer, (azure_grant){staged, SAS_BLOB, .permissions = "dm"}, time_ms);
    const char *source = arena_printf(memory, "/%s%s%s%s", staged.container,
                                      uri_encode(memory, staged.path, URI_KEEP_SLASH),
                                      sas == NULL ? "" : "?", sas == NULL ? "" : sas);
    *out = properties_merge(memory, request->headers,
                            PROPERTIES(memory, {AZURE_RENAME_HEADER, source}));
    return OK;
}

status azure_sign(arena *memory, const azure_signer *signer, const storage_request *request,
                  int64_t time_ms, signed_request *out) {
    const operation *kind = operation_of(request);
    REQUIRE(kind != NULL, INVALID_ARGUMENT, "this kind of `%s` request cannot be signed",
            request->method);
    TRY(allowed_check(memory, request->query, kind->parameters, "query parameter"));
    TRY(allowed_check(memory, request->headers, kind->headers, "header"));
    azure_place place = azure_place_of(memory, request->place);
    bool at_root = place.path[0] == '\0';
    REQUIRE(kind == &listing || !at_root, INVALID_ARGUMENT,
            "the location names a container, not a blob");
    azure_request azure = {
        .method = request->method,
        .endpoint = azure_blob_endpoint(memory, signer->endpoint, place),
        .path = arena_printf(memory, "/%s%s", place.container, kind == &listing ? "" : place.path),
        .query = request->query,
        .headers = request->headers,
        .payload_size = request->payload_size,
    };
    azure_grant grant = {place, SAS_BLOB, .permissions = kind->permissions};
    if (kind == &listing) {
        const char *prefix = at_root ? NULL : arena_printf(memory, "%s/", place.path + 1);
        azure.query = properties_merge(
            memory, azure.query, PROPERTIES(memory, {"restype", "container"}, {"prefix", prefix}));
        grant.resource = signer->is_hierarchical && !at_root ? SAS_DIRECTORY : SAS_CONTAINER;
    } else if (kind == &renaming) {
        azure.endpoint = azure_dfs_endpoint(memory, signer->endpoint, place);
        TRY(name_source(memory, signer, request, time_ms, &azure.headers));
    }
    const char *sas = sas_for(memory, signer, grant, time_ms);
    *out = sas != NULL
               ? azure_address(memory, &azure, sas, time_ms)
               : azure_sign_shared_key(memory, place.account, signer->key.secret, &azure, time_ms);
    return OK;
}
