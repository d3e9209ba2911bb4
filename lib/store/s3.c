/* Amazon S3, and servers that speak its protocol, as a store. A version is an ETag.
 * No long-lived key is here: the vendor signs each request, or has lent a token for the store. */
#include "lib/aws/s3_request.h"
#include "lib/aws/xml.h"
#include "lib/base/clock.h"
#include "lib/http/uri.h"
#include "lib/store/backend.h"
#include "lib/vending/cloud.h"

enum { ATTEMPTS_MAX = 3, RETRY_FIRST_MS = 50, PAGE_KEYS_MAX = 1000 };
#define ERROR_BYTES_MAX (64 * KIB)
#define PAGE_BYTES_MAX (16 * MIB)

/* One request and what became of it. */
typedef struct {
    storage_request request;
    slice body;
    size_t answer_bytes_max; /* 0 for no limit. */

    bool used_token;
    const char *server; /* For messages. */
    http_answer answer;
    aws_error error; /* For an answer that is neither 2xx nor 304. */
} exchange;

#define CHECK_KEY(variable, property) \
    "check the vendor's " variable ", or the catalog's " property " if it has one"
#define CHECK_REGION "check the vendor's AWS_REGION, or the catalog's s3-region"
#define CHECK_TOKEN "check the vendor's AWS_SESSION_TOKEN"

static const struct {
    const char *code;
    const char *advice;
} known_errors[] = {
    {"NoSuchBucket", "the bucket does not exist: create it, or check its name and the endpoint"},
    {"InvalidAccessKeyId",
     "the access key is unknown: " CHECK_KEY("AWS_ACCESS_KEY_ID", "s3-access-key-id")},
    {"SignatureDoesNotMatch",
     "the secret key is wrong: " CHECK_KEY("AWS_SECRET_ACCESS_KEY", "s3-secret-access-key")},
    {"ExpiredToken", "the session token has expired: " CHECK_TOKEN},
    {"InvalidToken", "the session token is wrong: " CHECK_TOKEN},
    {"InvalidTokenId", "the session token is wrong: " CHECK_TOKEN},
    {"AccessDenied", "check that the key may use s3:GetObject, s3:PutObject, s3:DeleteObject and "
                     "s3:ListBucket there"},
    {"RequestTimeTooSkewed", "check this machine's clock"},
    {"PermanentRedirect", "the bucket is in another region: " CHECK_REGION},
    {"AuthorizationHeaderMalformed", "the region may be wrong: " CHECK_REGION},
    {"", "this is not how S3 answers: check the vendor's AWS_ENDPOINT_URL, or the catalog's "
         "s3-endpoint"},
};

static bool is_error(const exchange *done, const char *code) {
    return done->error.code != NULL && text_equal(done->error.code, code);
}

static bool is_throttled(const exchange *done) {
    return done->answer.code == 429 || (done->answer.code == 503 && is_error(done, "SlowDown"));
}

/* The status for an answer that the operation has no use for. */
static status failure_of(const exchange *done) {
    int code = done->answer.code;
    REQUIRE(done->error.code != NULL, STORAGE_UNAVAILABLE, "%s answered with an unexpected HTTP %d",
            done->server, code);
    REQUIRE(!is_throttled(done), STORAGE_THROTTLED, "%s asks for fewer requests: %s", done->server,
            done->error.summary);
    REQUIRE(code < 500 && code != 408 && code != 409 && !is_error(done, "RequestTimeout"),
            STORAGE_UNAVAILABLE, "%s answered %s", done->server, done->error.summary);
    for (size_t i = 0; i < COUNT_OF(known_errors); i++) {
        REQUIRE(!is_error(done, known_errors[i].code), STORAGE_REFUSED, "%s answered %s; %s",
                done->server, done->error.summary, known_errors[i].advice);
    }
    return FAIL(STORAGE_REFUSED, "%s answered %s", done->server, done->error.summary);
}

static status sign(const store_access *access, arena *memory, exchange *next, signed_request *out) {
    properties config;
    next->used_token =
        cloud_store_config(access->cloud, access->call, memory, next->request.place, &config);
    if (next->used_token) {
        s3_site site;
        aws_key key;
        TRY(s3_from_config(memory, config, &site, &key));
        return s3_sign(memory, &site, &key, &next->request, clock_wall_ms(), out);
    }
    status asked = cloud_sign(access->cloud, access->call, memory, access->catalog_uuid,
                              access->catalog_properties, &next->request, out);
    if (asked.reason == REASON_MISCONFIGURED) {
        return status_as(REASON_STORAGE_REFUSED, asked);
    }
    bool may_pass = reason_code(asked.reason) == CODE_UNAVAILABLE;
    return may_pass ? status_as(REASON_STORAGE_UNAVAILABLE, asked) : asked;
}

static const char *server_of(arena *memory, const char *url) {
    const char *slashes = strstr(url, "//");
    const char *host = slashes == NULL ? url : slashes + 2;
    return arena_printf(memory, "%.*s", (int)(host + strcspn(host, "/") - url), url);
}

/* One attempt. Succeeds if an answer came. */
static status send_once(const store_access *access, arena *memory, exchange *next) {
    next->answer = (http_answer){0};
    next->error = (aws_error){0};
    next->request.payload_sha256 = sigv4_payload_hash(memory, next->body);
    signed_request request = {0};
    TRY(sign(access, memory, next, &request));
    next->server = server_of(memory, request.url);
    http_fetch fetch = {
        .method = next->request.method,
        .url = request.url,
        .headers = request.headers,
        .body = next->body,
        .answer_bytes_max =
            next->answer_bytes_max == 0 ? 0 : MAX(next->answer_bytes_max, ERROR_BYTES_MAX),
    };
    status fetched =
        http_client_fetch(cloud_http(access->cloud), access->call, memory, &fetch, &next->answer);
    if (fetched.reason == REASON_SERVICE_UNAVAILABLE) {
        fetched = next->answer.sends > 0
                      ? status_wrap(fetched, "no answer from %s", next->server)
                      : status_wrap(fetched,
                                    "cannot reach %s (check that it is up, and the vendor's "
                                    "AWS_ENDPOINT_URL or the catalog's s3-endpoint)",
                                    next->server);
        return status_as(REASON_STORAGE_UNAVAILABLE, fetched);
    }
    TRY(fetched);
    if (next->answer.code >= 300 && next->answer.code != 304) {
        next->error = aws_error_of(memory, &next->answer);
    }
    return OK;
}

static bool is_token_dead(const exchange *done) {
    return done->used_token &&
           (is_error(done, "ExpiredToken") || is_error(done, "InvalidToken") ||
            is_error(done, "InvalidTokenId") || is_error(done, "InvalidAccessKeyId"));
}

/* As send_once, but a revoked token is a passing fault: the vendor signs the next attempt. */
static status attempt(const store_access *access, arena *memory, exchange *next) {
    TRY(send_once(access, memory, next));
    if (is_token_dead(next)) {
        cloud_drop_store_config(access->cloud);
        return FAIL(STORAGE_UNAVAILABLE, "%s refused the token for --store-role: %s", next->server,
                    next->error.summary);
    }
    return OK;
}

/* For requests that are safe to repeat. Succeeds with the first answer that is not a passing fault.
 */
static status send_patiently(const store_access *access, arena *memory, exchange *next) {
    for (int count = 1;; count++) {
        status result = attempt(access, memory, next);
        if (!failed(result) && (next->answer.code >= 500 || is_throttled(next))) {
            result = failure_of(next);
        }
        int64_t wait_ms = RETRY_FIRST_MS << (count - 1);
        if (reason_code(result.reason) != CODE_UNAVAILABLE || count == ATTEMPTS_MAX ||
            call_deadline_in(wait_ms) >= access->call->deadline_ms) {
            return result;
        }
        status_release(result);
        clock_sleep_ms(wait_ms);
    }
}

static status version_of(const exchange *done, object_version *out) {
    const char *tag = properties_get(done->answer.headers, "etag");
    REQUIRE(!text_is_empty(tag) && strlen(tag) < sizeof out->text, STORAGE_UNAVAILABLE,
            "%s answered without a usable ETag: check that it is an S3 endpoint", done->server);
    *out = (object_version){0};
    memcpy(out->text, tag, strlen(tag));
    return OK;
}

static status bytes_of(arena *memory, const exchange *done, uint64_t offset, slice *out) {
    *out = done->answer.body;
    if (done->answer.code == 200) { /* A server may ignore a range. */
        *out = slice_from(*out, MIN(offset, out->size));
        return OK;
    }
    const char *range = properties_get(done->answer.headers, "content-range");
    uint64_t end = offset + out->size;
    const char *tail =
        arena_printf(memory, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, offset, end - 1, end);
    REQUIRE(range != NULL && text_equal(range, tail), STORAGE_UNAVAILABLE,
            "%s answered with another range than was asked for", done->server);
    return OK;
}

static status s3_read(const store_access *access, location place, read_request request,
                      arena *memory, read_result *out) {
    const char *unless = request.unless_version.text;
    const char *range = arena_printf(memory, "bytes=%" PRIu64 "-", request.offset);
    properties conditions = PROPERTIES(memory, {"if-none-match", unless[0] == '\0' ? NULL : unless},
                                       {"range", request.offset == 0 ? NULL : range});
    exchange get = {
        .request = {"GET", place, .headers = properties_without_nulls(memory, conditions)},
        .answer_bytes_max = request.bytes_max == 0 ? 0 : request.offset + request.bytes_max,
    };
    status sent = send_patiently(access, memory, &get);
    int code = get.answer.code;
    if (sent.reason == REASON_LIMIT_EXCEEDED && get.answer.sends > 0) {
        status_release(sent);
        return FAIL(LIMIT_EXCEEDED, "it is larger than the limit of %zu bytes", request.bytes_max);
    }
    TRY(sent);
    if (code == 304 && unless[0] != '\0') {
        out->outcome = READ_UNCHANGED;
    } else if (code == 404 && is_error(&get, "NoSuchKey")) {
        out->outcome = READ_MISSING;
    } else if (code == 416 && request.offset > 0) {
        *out = (read_result){READ_FOUND, .bytes = slice_of_text("")};
    } else if (code == 200 || code == 206) {
        out->outcome = READ_FOUND;
        TRY(version_of(&get, &out->version));
        TRY(bytes_of(memory, &get, request.offset, &out->bytes));
        REQUIRE(request.bytes_max == 0 || out->bytes.size <= request.bytes_max, LIMIT_EXCEEDED,
                "it is larger than the limit of %zu bytes", request.bytes_max);
    } else {
        return failure_of(&get);
    }
    return OK;
}

/* An answer speaks for the last copy of a request. After a resend, only one that shows the version
 * to have moved rules out that the first copy is still to land. */
static write_outcome outcome_of(const exchange *put, write_request request) {
    int code = put->answer.code;
    bool gone = code == 404 && request.kind == WRITE_REPLACE && is_error(put, "NoSuchKey");
    if (put->answer.sends == 0) {
        return WRITE_FAILED;
    }
    if (code == 200) {
        return WRITE_APPLIED;
    }
    if (code == 412 || gone) {
        return WRITE_REFUSED;
    }
    if (put->answer.sends > 1) {
        return WRITE_UNKNOWN;
    }
    if (code == 409) {
        return WRITE_REFUSED;
    }
    return (code >= 400 && code < 500) || is_throttled(put) ? WRITE_FAILED : WRITE_UNKNOWN;
}

static write_result s3_write(const store_access *access, location place, write_request request) {
    SCOPED(arena_release) arena scratch = {0};
    /* An empty header would be dropped, and the write would have no condition. */
    if (request.kind == WRITE_REPLACE && request.expected.text[0] == '\0') {
        return (write_result){.outcome = WRITE_REFUSED};
    }
    property condition = request.kind == WRITE_CREATE
                             ? (property){"if-none-match", "*"}
                             : (property){"if-match", request.expected.text};
    exchange put = {
        .request = {"PUT", place,
                    .headers = PROPERTIES(&scratch, condition,
                                          {"content-type", "application/octet-stream"})},
        .body = request.bytes,
        .answer_bytes_max = ERROR_BYTES_MAX,
    };
    write_result result = {.cause = attempt(access, &scratch, &put)};
    result.outcome = outcome_of(&put, request);
    if (result.outcome == WRITE_APPLIED) {
        result.cause = version_of(&put, &result.version);
        result.outcome = failed(result.cause) ? WRITE_UNKNOWN : WRITE_APPLIED;
    } else if (result.outcome != WRITE_REFUSED && !failed(result.cause)) {
        result.cause = failure_of(&put);
    }
    if (result.outcome == WRITE_UNKNOWN) {
        result.cause = status_as(REASON_STORAGE_UNAVAILABLE, result.cause);
    }
    return result;
}

static status s3_remove(const store_access *access, location place) {
    SCOPED(arena_release) arena scratch = {0};
    exchange removal = {.request = {"DELETE", place}, .answer_bytes_max = ERROR_BYTES_MAX};
    TRY(send_patiently(access, &scratch, &removal));
    bool gone = removal.answer.code / 100 == 2 || is_error(&removal, "NoSuchKey");
    return gone ? OK : failure_of(&removal);
}

static status add_names(arena *memory, xml_document page, location folder, size_t count_max,
                        text_list *out) {
    const char *prefix = folder.path[0] == '\0' ? "" : arena_printf(memory, "%s/", folder.path + 1);
    bool encoded = text_equal(xml_text(page, "EncodingType"), "url");
    for (size_t i = 0; i < page.count && out->count < count_max; i++) {
        if (!text_equal(page.leaves[i].key, "Key")) {
            continue;
        }
        const char *key = page.leaves[i].value;
        if (encoded) {
            TRY(uri_decode(memory, key, URI_PLUS_IS_SPACE, &key));
        }
        REQUIRE(text_starts_with(key, prefix), INVALID_ARGUMENT, "`%s` is in another folder", key);
        if (!text_ends_with(key, "/")) { /* Some tools mark a folder with an empty object. */
            ARENA_PUSH(memory, out->items, out->count, arena_text(memory, key + strlen(prefix)));
        }
    }
    return OK;
}

/* `token` says where the page starts, and is left at the next one. NULL is the start, and the end.
 */
static status read_page(arena *memory, slice body, location folder, size_t count_max,
                        const char **token, text_list *out) {
    SCOPED(arena_release) arena scratch = {0};
    xml_document page;
    TRY(xml_parse(&scratch, body, &page));
    REQUIRE(text_equal(page.root, "ListBucketResult"), INVALID_ARGUMENT, "it is a `%s`", page.root);
    TRY(add_names(memory, page, folder, count_max, out));
    const char *next = xml_text(page, "NextContinuationToken");
    bool more = text_equal(xml_text(page, "IsTruncated"), "true");
    REQUIRE(!more || (next[0] != '\0' && (*token == NULL || !text_equal(next, *token))),
            INVALID_ARGUMENT, "it does not say where the next page starts");
    *token = more ? arena_text(memory, next) : NULL;
    return OK;
}

static status s3_list(const store_access *access, location folder, size_t count_max, arena *memory,
                      text_list *out) {
    const char *token = NULL;
    for (bool more = true; more && out->count < count_max; more = token != NULL) {
        SCOPED(arena_release) arena scratch = {0};
        size_t wanted = MIN(count_max - out->count, (size_t)PAGE_KEYS_MAX);
        properties query = PROPERTIES(&scratch, {"list-type", "2"}, {"encoding-type", "url"},
                                      {"max-keys", arena_printf(&scratch, "%zu", wanted)},
                                      {"continuation-token", token});
        exchange list = {
            .request = {"GET", folder, properties_without_nulls(&scratch, query)},
            .answer_bytes_max = PAGE_BYTES_MAX,
        };
        TRY(send_patiently(access, &scratch, &list));
        if (list.answer.code != 200) {
            return failure_of(&list);
        }
        status read = read_page(memory, list.answer.body, folder, count_max, &token, out);
        TRY(status_as(REASON_STORAGE_UNAVAILABLE,
                      status_wrap(read, "%s sent a bad listing", list.server)));
    }
    return OK;
}

const store_backend s3_backend = {
    .scheme = "s3",
    .read = s3_read,
    .write = s3_write,
    .remove = s3_remove,
    .list = s3_list,
};
