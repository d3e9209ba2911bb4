#include "lib/cloud/aws/s3_request.h"

#include "lib/cloud/aws/s3_client_request.h"
#include "lib/cloud/endpoint.h"

#define LOWER_CASE_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

#define EXPRESS_SUFFIX "--x-s3"

enum { BUCKET_BYTES_MAX = 255, HOST_LABEL_BYTES_MAX = 63, SHA256_HEX_DIGITS = 64 };

/* Others would change what a request is: `?acl` sets permissions, and `x-amz-copy-source` reads
 * from anywhere. */
static const char *const methods[] = {"GET", "HEAD", "PUT", "DELETE", NULL};
static const char *const headers[] = {"content-type",
                                      "if-match",
                                      "if-none-match",
                                      "range",
                                      "x-amz-checksum-crc32",
                                      "x-amz-write-offset-bytes",
                                      NULL};
static const char *const list_parameters[] = {"continuation-token", "encoding-type", "list-type",
                                              "max-keys", NULL};

static bool is_among(const char *text, const char *const *allowed) {
    while (*allowed != NULL && !text_equal(text, *allowed)) {
        allowed++;
    }
    return *allowed != NULL;
}

status s3_check_bucket(const char *bucket) {
    size_t length = strspn(bucket, LOWER_CASE_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ.-_");
    REQUIRE(length > 0 && length <= BUCKET_BYTES_MAX && bucket[length] == '\0' && bucket[0] != '.',
            INVALID_ARGUMENT, "`%s` is not a bucket's name", bucket);
    return OK;
}

bool s3_is_express(const char *bucket) {
    return text_ends_with(bucket, EXPRESS_SUFFIX);
}

static status check_own_request(const storage_request *request) {
    bool lists = request->is_listing;
    REQUIRE(lists == (properties_get(request->query, "list-type") != NULL), INVALID_ARGUMENT,
            "a listing, and nothing else, has `list-type`");
    REQUIRE(lists ? text_equal(request->method, "GET") : is_among(request->method, methods),
            INVALID_ARGUMENT, "the method `%s` cannot be signed", request->method);
    REQUIRE(lists || request->place.path[0] != '\0', INVALID_ARGUMENT,
            "the location names a bucket, not an object");
    for (size_t i = 0; i < request->query.count; i++) {
        const char *name = request->query.items[i].key;
        REQUIRE(lists && is_among(name, list_parameters), INVALID_ARGUMENT,
                "the query parameter `%s` cannot be signed", name);
    }
    for (size_t i = 0; i < request->headers.count; i++) {
        property header = request->headers.items[i];
        REQUIRE(is_among(header.key, headers) && !text_has_control(header.value), INVALID_ARGUMENT,
                "the header `%s` cannot be signed", header.key);
    }
    size_t digits = strspn(request->payload_sha256, "0123456789abcdef");
    REQUIRE(digits == SHA256_HEX_DIGITS && request->payload_sha256[digits] == '\0',
            INVALID_ARGUMENT, "the payload's hash must be %d lower-case hex digits",
            SHA256_HEX_DIGITS);
    return OK;
}

/* With a dot in it, the name would not match the wildcard of the server's certificate. */
static bool fits_in_host(const char *bucket) {
    size_t length = strspn(bucket, LOWER_CASE_AND_DIGITS "-");
    return bucket[length] == '\0' && length <= HOST_LABEL_BYTES_MAX;
}

/* The host of a directory bucket names its zone, as the bucket's own name does. */
static const char *aws_endpoint(arena *memory, const char *bucket, const char *region) {
    if (!s3_is_express(bucket)) {
        return endpoint_of_aws(memory, "s3", region);
    }
    const char *zone =
        arena_printf(memory, "%.*s", (int)(strlen(bucket) - strlen(EXPRESS_SUFFIX)), bucket);
    for (const char *dashes; (dashes = strstr(zone, "--")) != NULL;) {
        zone = dashes + 2;
    }
    return endpoint_of_aws(memory, arena_printf(memory, "s3express-%s", zone), region);
}

/* `path` is "" for the bucket itself. */
static sigv4_request address(arena *memory, const s3_site *site, const char *bucket,
                             const char *path) {
    sigv4_request aws = {
        .service = s3_is_express(bucket) ? "s3express" : "s3",
        .region = site->region,
        .endpoint =
            site->endpoint != NULL ? site->endpoint : aws_endpoint(memory, bucket, site->region),
        .path = path[0] == '\0' ? "/" : path,
    };
    bool needs_host = s3_is_express(bucket) && site->endpoint == NULL;
    if ((site->path_style && !needs_host) || !fits_in_host(bucket)) {
        aws.path = arena_printf(memory, "/%s%s", bucket, path);
    } else {
        const char *host = strchr(aws.endpoint, '/') + 2;
        aws.endpoint = arena_printf(memory, "%.*s%s.%s", (int)(host - aws.endpoint), aws.endpoint,
                                    bucket, host);
    }
    return aws;
}

status s3_sign(arena *memory, const s3_site *site, const aws_key *key,
               const storage_request *request, int64_t time_ms, signed_request *out) {
    location place = request->place;
    TRY(s3_check_bucket(place.authority));
    bool on_bucket = request->is_listing;
    TRY(request->for_client ? s3_client_check_shape(request, &on_bucket)
                            : check_own_request(request));
    sigv4_request aws = address(memory, site, place.authority, on_bucket ? "" : place.path);
    aws.method = request->method;
    aws.query = request->query;
    aws.payload_sha256 = request->payload_sha256;
    aws.time_ms = time_ms;
    if (request->is_listing && !request->for_client && place.path[0] != '\0') {
        const char *prefix = arena_printf(memory, "%s/", place.path + 1);
        aws.query = properties_merge(memory, aws.query, PROPERTIES(memory, {"prefix", prefix}));
    }
    aws_key signer = *key;
    const char *session = s3_is_express(place.authority) ? TAKE(signer.session_token) : NULL;
    aws.headers = properties_merge(memory, request->headers,
                                   PROPERTIES(memory, {"x-amz-content-sha256", aws.payload_sha256},
                                              {"x-amz-s3session-token", session}));
    *out = sigv4_sign(memory, &signer, &aws);
    return OK;
}

signed_request s3_sign_session_request(arena *memory, const s3_site *site, const aws_key *key,
                                       const char *bucket, int64_t time_ms) {
    sigv4_request aws = address(memory, site, bucket, "");
    aws.method = "GET";
    aws.query = PROPERTIES(memory, {"session", ""});
    aws.payload_sha256 = sigv4_payload_hash(memory, (slice){0});
    aws.headers = PROPERTIES(memory, {"x-amz-content-sha256", aws.payload_sha256});
    aws.time_ms = time_ms;
    return sigv4_sign(memory, key, &aws);
}

properties s3_site_config(arena *memory, const s3_site *site) {
    const char *path_style = site->path_style ? "true" : "false";
    bool has_style = site->path_style || site->endpoint != NULL;
    return properties_without_nulls(
        memory, PROPERTIES(memory, {"s3.endpoint", site->endpoint},
                           {"s3.path-style-access", has_style ? path_style : NULL},
                           {"client.region", site->region}));
}

properties s3_key_config(arena *memory, const aws_key *key, int64_t expires_at_ms) {
    const char *expiry =
        expires_at_ms == 0 ? NULL : arena_printf(memory, "%" PRId64, expires_at_ms);
    return properties_without_nulls(memory, PROPERTIES(memory, {"s3.access-key-id", key->id},
                                                       {"s3.secret-access-key", key->secret},
                                                       {"s3.session-token", key->session_token},
                                                       {"s3.session-token-expires-at-ms", expiry}));
}

aws_key s3_key_from_config(properties config) {
    return (aws_key){
        .id = properties_get(config, "s3.access-key-id"),
        .secret = properties_get(config, "s3.secret-access-key"),
        .session_token = properties_get(config, "s3.session-token"),
    };
}

status s3_site_from_config(arena *memory, properties config, s3_site *out) {
    const char *endpoint = properties_get(config, "s3.endpoint");
    const char *path_style = properties_get(config, "s3.path-style-access");
    *out = (s3_site){
        .region = properties_get(config, "client.region"),
        .path_style = path_style != NULL && text_equal(path_style, "true"),
    };
    REQUIRE(out->region != NULL, INTERNAL, "the vendor's credential lacks its region");
    return endpoint == NULL ? OK : endpoint_parse(memory, endpoint, &out->endpoint);
}
