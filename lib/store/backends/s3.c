/* Amazon S3, and servers that speak its protocol, as a store. A version is an ETag. */
#include "lib/base/clock.h"
#include "lib/cloud/aws/s3_request.h"
#include "lib/cloud/xml.h"
#include "lib/http/uri.h"
#include "lib/store/backend.h"
#include "lib/store/exchange.h"

#define CHECK_KEY(variable, property) \
    "check the vendor's " variable ", or the catalog's " property " if it has one"
#define CHECK_REGION "check the vendor's AWS_REGION, or the catalog's s3-region"
#define CHECK_TOKEN "check the vendor's AWS_SESSION_TOKEN"

static const known_error errors[] = {
    {"NoSuchKey", ERROR_MISSING, NULL},
    {"ConditionalRequestConflict", ERROR_OVERLAP, NULL},
    {"OperationAborted", ERROR_OVERLAP, NULL},
    {"SlowDown", ERROR_THROTTLED, NULL},
    {"RequestTimeout", ERROR_PASSING, NULL},
    {"NoSuchBucket", ERROR_OTHER,
     "the bucket does not exist: create it, or check its name and the endpoint"},
    {"InvalidAccessKeyId", ERROR_DEAD_TOKEN,
     "the access key is unknown: " CHECK_KEY("AWS_ACCESS_KEY_ID", "s3-access-key-id")},
    {"SignatureDoesNotMatch", ERROR_OTHER,
     "the secret key is wrong: " CHECK_KEY("AWS_SECRET_ACCESS_KEY", "s3-secret-access-key")},
    {"ExpiredToken", ERROR_DEAD_TOKEN, "the session token has expired: " CHECK_TOKEN},
    {"InvalidToken", ERROR_DEAD_TOKEN, "the session token is wrong: " CHECK_TOKEN},
    {"InvalidTokenId", ERROR_DEAD_TOKEN, "the session token is wrong: " CHECK_TOKEN},
    {"AccessDenied", ERROR_OTHER,
     "check that the key may use s3:GetObject, s3:PutObject, s3:DeleteObject and "
     "s3:ListBucket there"},
    {"RequestTimeTooSkewed", ERROR_OTHER, "check this machine's clock"},
    {"PermanentRedirect", ERROR_OTHER, "the bucket is in another region: " CHECK_REGION},
    {"AuthorizationHeaderMalformed", ERROR_OTHER, "the region may be wrong: " CHECK_REGION},
};

static status sign_with_token(arena *memory, properties config, const storage_request *request,
                              signed_request *out) {
    s3_site site;
    aws_key key;
    TRY(s3_from_config(memory, config, &site, &key));
    return s3_sign(memory, &site, &key, request, clock_wall_ms(), out);
}

static const store_dialect dialect = {
    .name = "S3",
    .endpoint_source = "the vendor's AWS_ENDPOINT_URL or the catalog's s3-endpoint",
    .version_header = "etag",
    .read_error = cloud_error_from_xml,
    .errors = errors,
    .error_count = COUNT_OF(errors),
    .sign_with_token = sign_with_token,
};

static status s3_read(const store_access *access, location place, read_request request,
                      arena *memory, read_result *out) {
    exchange get = {&dialect,
                    .request = {"GET", place, .headers = exchange_read_headers(memory, request)}};
    return exchange_read(access, memory, &get, request, out);
}

static write_result s3_write(const store_access *access, location place, write_request request) {
    SCOPED(arena_release) arena scratch = {0};
    property condition = request.kind == WRITE_CREATE
                             ? (property){"if-none-match", "*"}
                             : (property){"if-match", request.expected.text};
    properties headers =
        PROPERTIES(&scratch, condition, {"content-type", "application/octet-stream"});
    exchange put = {&dialect, .request = {"PUT", place, .headers = headers}};
    return exchange_write(access, &scratch, &put, request);
}

static status s3_remove(const store_access *access, location place) {
    SCOPED(arena_release) arena scratch = {0};
    return exchange_remove(access, &scratch, &(exchange){&dialect, .request = {"DELETE", place}});
}

static properties page_query(arena *memory, size_t count, const char *token) {
    return PROPERTIES(memory, {"list-type", "2"}, {"encoding-type", "url"},
                      {"max-keys", arena_printf(memory, "%zu", count)},
                      {"continuation-token", token});
}

static status read_page(arena *memory, slice body, listing_page *out) {
    xml_document page;
    TRY(xml_parse(memory, body, &page));
    REQUIRE(text_equal(page.root, "ListBucketResult"), INVALID_ARGUMENT, "it is a `%s`", page.root);
    bool encoded = text_equal(xml_text(page, "EncodingType"), "url");
    for (size_t i = 0; i < page.count; i++) {
        const char *key = page.leaves[i].value;
        if (text_equal(page.leaves[i].key, "Key")) {
            TRY(encoded ? uri_decode(memory, key, URI_PLUS_IS_SPACE, &key) : OK);
            ARENA_PUSH(memory, out->keys.items, out->keys.count, key);
        }
    }
    bool more = text_equal(xml_text(page, "IsTruncated"), "true");
    out->next_token = more ? xml_text(page, "NextContinuationToken") : NULL;
    return OK;
}

const listing_dialect s3_listing = {page_query, read_page};

static status s3_list(const store_access *access, location folder, size_t count_max, arena *memory,
                      text_list *out) {
    return exchange_list(access, &dialect, &s3_listing, folder, count_max, memory, out);
}

const store_backend s3_backend = {
    .scheme = "s3",
    .read = s3_read,
    .write = s3_write,
    .remove = s3_remove,
    .list = s3_list,
};
