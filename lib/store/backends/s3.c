/* Amazon S3, and servers that speak its protocol, as a store. A version is an ETag. */
#include <arpa/inet.h>
#include <sodium.h>
#include <zlib.h>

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

/* An object has at most 10,000 parts: its first bytes, and one for each append. */
enum { APPENDS_MAX = 9999 };

/* The object is full, or was written with another checksum or encryption than an append has. */
static const char *const unappendable_errors[] = {"TooManyParts", "InvalidRequest",
                                                  "EncryptionTypeMismatch"};

static const known_error errors[] = {
    {"NoSuchKey", ERROR_MISSING, NULL},
    {"ConditionalRequestConflict", ERROR_OVERLAP, NULL},
    {"InvalidWriteOffset", ERROR_CONDITION, NULL},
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
    TRY(s3_site_from_config(memory, config, &site));
    aws_key key = s3_key_from_config(config);
    REQUIRE(key.id != NULL && key.secret != NULL, INTERNAL, "the store's token lacks its key");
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

static bool may_append(location place) {
    return s3_is_express(place.authority);
}

/* An append must use the object's checksum algorithm, so the choice is not left to the server. */
static const char *checksum_of(arena *memory, slice bytes) {
    uint32_t sum = htonl((uint32_t)crc32_z(0, bytes.data, bytes.size));
    size_t size = sodium_base64_encoded_len(sizeof sum, sodium_base64_VARIANT_ORIGINAL);
    return sodium_bin2base64(ARENA_ARRAY(memory, char, size), size, (const uint8_t *)&sum,
                             sizeof sum, sodium_base64_VARIANT_ORIGINAL);
}

static write_result s3_write(const store_access *access, location place, write_request request) {
    SCOPED(arena_release) arena scratch = {0};
    bool appends = request.kind == WRITE_APPEND;
    property condition = request.kind == WRITE_CREATE
                             ? (property){"if-none-match", "*"}
                             : (property){"if-match", request.expected.text};
    const char *offset = appends ? arena_printf(&scratch, "%" PRIu64, request.offset) : NULL;
    const char *checksum = may_append(place) ? checksum_of(&scratch, request.bytes) : NULL;
    properties headers =
        PROPERTIES(&scratch, condition, {"content-type", "application/octet-stream"},
                   {"x-amz-write-offset-bytes", offset}, {"x-amz-checksum-crc32", checksum});
    exchange put = {&dialect, .request = {"PUT", place,
                                          .headers = properties_without_nulls(&scratch, headers)}};
    write_result result = exchange_write(access, &scratch, &put, request);
    for (size_t i = 0; appends && put.error.code != NULL && i < COUNT_OF(unappendable_errors);
         i++) {
        result.needs_replace |= text_equal(put.error.code, unappendable_errors[i]);
    }
    return result;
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
    .traits = {.append_count_max = APPENDS_MAX},
    .may_append = may_append,
    .read = s3_read,
    .write = s3_write,
    .remove = s3_remove,
    .list = s3_list,
};
