#include "lib/cloud/azure/signature.h"

#include "lib/base/clock.h"
#include "lib/cloud/aws/sigv4.h"
#include "lib/cloud/digest.h"
#include "lib/cloud/endpoint.h"
#include "lib/http/uri.h"

/* What is signed, a line each. A name that has no value gives an empty line. */
#define SIGNED_HEADERS                                                                \
    "content-encoding,content-language,content-length,content-md5,content-type,date," \
    "if-modified-since,if-match,if-none-match,if-unmodified-since,range"
#define SAS_TAIL "sip,spr,sv,sr,snapshot,ses,rscc,rscd,rsce,rscl,rsct"
#define SERVICE_SAS_FIELDS "sp,st,se,resource,si," SAS_TAIL
#define DELEGATION_SAS_FIELDS \
    "sp,st,se,resource,skoid,sktid,skt,ske,sks,skv,saoid,suoid,scid," SAS_TAIL

static const char *lines_of(arena *memory, const char *names, properties values) {
    text_list lines = text_split(memory, names, ',');
    for (size_t i = 0; i < lines.count; i++) {
        const char *value = properties_get(values, lines.items[i]);
        lines.items[i] = value == NULL ? "" : value;
    }
    return text_join(memory, lines, "\n");
}

static const char *sign(arena *memory, slice secret, const char *text) {
    return digest_to_base64(memory, digest_hmac(memory, DIGEST_SHA256, secret, text));
}

signed_request azure_address(arena *memory, const azure_request *request, const char *sas,
                             int64_t time_ms) {
    const char *query = request->query.count == 0 ? NULL : sigv4_query(memory, request->query);
    if (sas != NULL) {
        query = query == NULL ? sas : arena_printf(memory, "%s&%s", query, sas);
    }
    const char *date =
        arena_text(memory, clock_format_time(time_ms, "%a, %d %b %Y %H:%M:%S GMT").text);
    return (signed_request){
        .url = arena_printf(memory, "%s%s%s%s", request->endpoint,
                            uri_encode(memory, request->path, URI_KEEP_SLASH),
                            query == NULL ? "" : "?", query == NULL ? "" : query),
        .headers = properties_merge(
            memory, request->headers,
            PROPERTIES(memory, {"x-ms-date", date}, {"x-ms-version", AZURE_API_VERSION})),
    };
}

signed_request azure_sign_shared_key(arena *memory, const char *account, slice secret,
                                     const azure_request *request, int64_t time_ms) {
    signed_request ready = azure_address(memory, request, NULL, time_ms);
    const char *size =
        request->payload_size == 0 ? NULL : arena_printf(memory, "%zu", request->payload_size);
    properties headers =
        properties_merge(memory, ready.headers, PROPERTIES(memory, {"content-length", size}));
    buffer text = {0};
    buffer_printf(&text, "%s\n%s\n", request->method, lines_of(memory, SIGNED_HEADERS, headers));
    for (size_t i = 0; i < headers.count; i++) {
        if (text_starts_with(headers.items[i].key, "x-ms-")) {
            buffer_printf(&text, "%s:%s\n", headers.items[i].key, headers.items[i].value);
        }
    }
    /* The path is signed as it is sent, and the query as it is meant. */
    const char *path = ready.url + strlen(endpoint_server(memory, ready.url));
    buffer_printf(&text, "/%s%.*s", account, (int)strcspn(path, "?"), path);
    for (size_t i = 0; i < request->query.count; i++) {
        buffer_printf(&text, "\n%s:%s", request->query.items[i].key, request->query.items[i].value);
    }
    const char *signature = sign(memory, secret, (const char *)arena_adopt(memory, &text).data);
    const char *authorization = arena_printf(memory, "SharedKey %s:%s", account, signature);
    ready.headers = properties_merge(memory, ready.headers,
                                     PROPERTIES(memory, {"authorization", authorization}));
    return ready;
}

const char *azure_time(arena *memory, int64_t time_ms) {
    return arena_text(memory, clock_format_time(time_ms, "%Y-%m-%dT%H:%M:%SZ").text);
}

const char *azure_sas(arena *memory, const azure_key *key, const azure_grant *grant) {
    const azure_place *place = &grant->place;
    const char *path = grant->resource == SAS_CONTAINER ? "" : place->path;
    const char *depth = grant->resource == SAS_DIRECTORY
                            ? arena_printf(memory, "%zu", text_split(memory, path, '/').count - 1)
                            : NULL;
    properties fields = properties_merge(
        memory, key->delegation,
        PROPERTIES(memory, {"sv", AZURE_API_VERSION}, {"sp", grant->permissions},
                   {"st", azure_time(memory, grant->start_ms)},
                   {"se", azure_time(memory, grant->expiry_ms)},
                   {"sr", arena_printf(memory, "%c", grant->resource)}, {"sdd", depth},
                   {"spr", grant->allows_http ? NULL : "https"},
                   {"resource", arena_printf(memory, "/blob/%s/%s%s", place->account,
                                             place->container, path)}));
    const char *names = key->delegation.count == 0 ? SERVICE_SAS_FIELDS : DELEGATION_SAS_FIELDS;
    const char *signature = sign(memory, key->secret, lines_of(memory, names, fields));
    return sigv4_query(
        memory, properties_merge(memory, fields,
                                 PROPERTIES(memory, {"sig", signature}, {"resource", NULL})));
}
