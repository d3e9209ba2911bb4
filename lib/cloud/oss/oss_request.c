#include "lib/cloud/oss/oss_request.h"

#include <sodium.h>

#include "lib/base/clock.h"
#include "lib/base/uuid.h"
#include "lib/cloud/allowed.h"
#include "lib/cloud/aws/sigv4.h"
#include "lib/cloud/digest.h"
#include "lib/cloud/endpoint.h"
#include "lib/http/uri.h"

#define ALGORITHM "OSS4-HMAC-SHA256"
#define PAYLOAD "UNSIGNED-PAYLOAD"
#define DOMAIN ".aliyuncs.com"

/* Others would change what a request is: `?acl` sets permissions, and `x-oss-copy-source` reads
 * from anywhere. */
#define HEADERS "content-type,if-none-match,range,x-oss-forbid-overwrite,x-oss-range-behavior"
#define LIST_PARAMETERS "continuation-token,encoding-type,list-type,max-keys"

enum { BUCKET_BYTES_MAX = 63 };

status oss_parse_region(arena *memory, const char *typed, const char **out) {
    TRY(endpoint_parse_region(memory, typed, out));
    while (text_starts_with(*out, "oss-")) {
        TRY(endpoint_parse_region(memory, *out + strlen("oss-"), out));
    }
    return OK;
}

status oss_parse_endpoint(arena *memory, const char *typed, const char **out) {
    TRY(endpoint_parse_host_or_url(memory, typed, out));
    REQUIRE(text_equal(*out, endpoint_server(memory, *out)), INVALID_ARGUMENT,
            "it must have no path");
    return OK;
}

static const char *host_of(const char *endpoint) {
    return strchr(endpoint, '/') + 2;
}

/* From oss-cn-hangzhou.aliyuncs.com, or oss-cn-hangzhou-internal.aliyuncs.com. */
static const char *region_in(arena *memory, const char *host) {
    if (!text_starts_with(host, "oss-") || text_starts_with(host, "oss-accelerate") ||
        !text_equal(host + strcspn(host, "."), DOMAIN)) {
        return NULL;
    }
    const char *name = host + strlen("oss-");
    const char *end = strstr(name, text_ends_with(name, "-internal" DOMAIN) ? "-internal." : ".");
    return arena_printf(memory, "%.*s", (int)(end - name), name);
}

oss_site oss_complete_site(arena *memory, oss_site site) {
    if (site.endpoint == NULL && site.region != NULL) {
        site.endpoint = arena_printf(memory, "https://oss-%s" DOMAIN, site.region);
    } else if (site.endpoint != NULL && site.region == NULL) {
        site.region = region_in(memory, host_of(site.endpoint));
    }
    return site;
}

/* An address has no room for a bucket's name before it. */
static bool is_path_style(const char *endpoint) {
    const char *host = host_of(endpoint);
    size_t length = strcspn(host, ":");
    return host[0] == '[' || strspn(host, "0123456789.") == length ||
           memchr(host, '.', length) == NULL;
}

status oss_check_bucket(const char *bucket) {
    size_t length = strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-");
    REQUIRE(length > 0 && length <= BUCKET_BYTES_MAX && bucket[length] == '\0', INVALID_ARGUMENT,
            "`%s` is not the name of a bucket on OSS", bucket);
    return OK;
}

static status check_request(arena *memory, const storage_request *request) {
    bool lists = request->is_listing;
    bool writes = text_equal(request->method, "PUT") || text_equal(request->method, "DELETE");
    TRY(oss_check_bucket(request->place.authority));
    REQUIRE(text_equal(request->method, "GET") || (writes && !lists), INVALID_ARGUMENT,
            "the method `%s` cannot be signed", request->method);
    REQUIRE(lists || request->place.path[0] != '\0', INVALID_ARGUMENT,
            "the location names a bucket, not an object");
    TRY(allowed_check(memory, request->query, lists ? LIST_PARAMETERS : "", "query parameter"));
    return allowed_check(memory, request->headers, HEADERS, "header");
}

static const char *signed_headers(arena *memory, properties headers) {
    buffer out = {0};
    for (size_t i = 0; i < headers.count; i++) {
        property header = headers.items[i];
        if (text_starts_with(header.key, "x-oss-") || text_equal(header.key, "content-type")) {
            buffer_printf(&out, "%s:%s\n", header.key, text_trim(memory, header.value));
        }
    }
    return (const char *)arena_adopt(memory, &out).data;
}

/* The key is narrowed by each part of the scope in turn, and the last link signs the request. */
static const char *authorization(arena *memory, const oss_key *key, const char *region,
                                 const char *stamp, const char *canonical) {
    const char *scope = arena_printf(memory, "%.8s/%s/oss/aliyun_v4_request", stamp, region);
    char *first = arena_printf(memory, "aliyun_v4%s", key->secret);
    slice link = slice_of_text(first);
    text_list parts = text_split(memory, scope, '/');
    for (size_t i = 0; i < parts.count; i++) {
        link = digest_hmac(memory, DIGEST_SHA256, link, parts.items[i]);
    }
    sodium_memzero(first, strlen(first));
    const char *text = arena_printf(memory, ALGORITHM "\n%s\n%s\n%s", stamp, scope,
                                    sigv4_payload_hash(memory, slice_of_text(canonical)));
    return arena_printf(memory, ALGORITHM " Credential=%s/%s,Signature=%s", key->id, scope,
                        text_hex(memory, digest_hmac(memory, DIGEST_SHA256, link, text)));
}

status oss_sign(arena *memory, oss_site site, const oss_key *key, const storage_request *request,
                int64_t time_ms, signed_request *out) {
    TRY(check_request(memory, request));
    REQUIRE(site.region != NULL, MISCONFIGURED,
            "OSS needs a region: set the catalog's oss-region, or the vendor's OSS_REGION");
    const char *bucket = request->place.authority;
    const char *path = request->place.path;
    properties parameters = request->query;
    if (request->is_listing) {
        const char *prefix = path[0] == '\0' ? NULL : arena_printf(memory, "%s/", path + 1);
        parameters = properties_merge(memory, parameters, PROPERTIES(memory, {"prefix", prefix}));
    }
    path = request->is_listing ? "/" : uri_encode(memory, path, URI_KEEP_SLASH);
    const char *query = sigv4_query(memory, parameters);
    const char *stamp = arena_text(memory, clock_format_time(time_ms, "%Y%m%dT%H%M%SZ").text);
    properties headers = properties_merge(
        memory, request->headers,
        PROPERTIES(memory, {"x-oss-date", stamp}, {"x-oss-content-sha256", PAYLOAD},
                   {"x-oss-security-token", key->security_token}));
    const char *canonical = arena_printf(memory, "%s\n/%s%s\n%s\n%s\n\n" PAYLOAD, request->method,
                                         bucket, path, query, signed_headers(memory, headers));
    const char *host = host_of(site.endpoint);
    const char *base = is_path_style(site.endpoint)
                           ? arena_printf(memory, "%s/%s", site.endpoint, bucket)
                           : arena_printf(memory, "%.*s%s.%s", (int)(host - site.endpoint),
                                          site.endpoint, bucket, host);
    out->url = arena_printf(memory, "%s%s%s%s", base, path, query[0] == '\0' ? "" : "?", query);
    out->headers = properties_merge(
        memory, headers,
        PROPERTIES(memory,
                   {"authorization", authorization(memory, key, site.region, stamp, canonical)}));
    return OK;
}

const char *oss_token_form(arena *memory, const oss_key *key, properties fields, int64_t time_ms) {
    const char *stamp = arena_text(memory, clock_format_time(time_ms, "%Y-%m-%dT%H:%M:%SZ").text);
    fields = properties_merge(
        memory,
        PROPERTIES(memory, {"Version", "2015-04-01"}, {"Format", "JSON"}, {"Timestamp", stamp}),
        fields);
    if (key == NULL) {
        return sigv4_query(memory, fields);
    }
    const char *nonce = arena_text(memory, uuid_format(uuid_random()).text);
    fields = properties_merge(memory, fields,
                              PROPERTIES(memory, {"AccessKeyId", key->id},
                                         {"SecurityToken", key->security_token},
                                         {"SignatureMethod", "HMAC-SHA1"},
                                         {"SignatureVersion", "1.0"}, {"SignatureNonce", nonce}));
    const char *form = sigv4_query(memory, fields);
    const char *text =
        arena_printf(memory, "POST&%%2F&%s", uri_encode(memory, form, URI_ENCODE_SLASH));
    char *secret = arena_printf(memory, "%s&", key->secret);
    slice signature = digest_hmac(memory, DIGEST_SHA1, slice_of_text(secret), text);
    sodium_memzero(secret, strlen(secret));
    return arena_printf(memory, "%s&Signature=%s", form,
                        uri_encode(memory, digest_to_base64(memory, signature), URI_ENCODE_SLASH));
}

properties oss_site_config(arena *memory, oss_site site) {
    bool in_path = site.endpoint != NULL && is_path_style(site.endpoint);
    return properties_without_nulls(
        memory, PROPERTIES(memory, {"oss.endpoint", site.endpoint}, {"s3.endpoint", site.endpoint},
                           {"s3.region", site.region},
                           {"s3.force-virtual-addressing", in_path ? "false" : NULL}));
}

properties oss_key_config(arena *memory, oss_site site, const oss_key *key, int64_t expires_at_ms) {
    const char *expiry =
        expires_at_ms == 0 ? NULL : arena_printf(memory, "%" PRId64, expires_at_ms);
    return properties_merge(
        memory, oss_site_config(memory, site),
        PROPERTIES(
            memory, {"client.access-key-id", key->id}, {"client.access-key-secret", key->secret},
            {"client.security-token", key->security_token},
            {"client.security-token-expires-at-ms", expiry}, {"s3.access-key-id", key->id},
            {"s3.secret-access-key", key->secret}, {"s3.session-token", key->security_token}));
}
