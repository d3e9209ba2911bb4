#include "lib/store/exchange.h"

#include "lib/base/clock.h"
#include "lib/cloud/aws/sigv4.h"
#include "lib/cloud/endpoint.h"
#include "lib/vending/cloud.h"

enum { ATTEMPTS_MAX = 3, RETRY_FIRST_MS = 50, PAGE_KEYS_MAX = 1000 };
#define SHORT_ANSWER_BYTES_MAX (64 * KIB)
#define PAGE_BYTES_MAX (16 * MIB)

static known_error known_error_of(const exchange *done) {
    for (size_t i = 0; done->error.code != NULL && i < done->dialect->error_count; i++) {
        if (text_equal(done->error.code, done->dialect->errors[i].code)) {
            return done->dialect->errors[i];
        }
    }
    return (known_error){0};
}

error_meaning exchange_meaning(const exchange *done) {
    switch (done->answer.code) {
    case 408:
        return ERROR_PASSING;
    case 412:
        return ERROR_CONDITION;
    case 429:
        return ERROR_THROTTLED;
    default:
        return known_error_of(done).meaning;
    }
}

status exchange_failure(const exchange *done) {
    int code = done->answer.code;
    error_meaning meaning = exchange_meaning(done);
    REQUIRE(done->error.code != NULL, STORAGE_UNAVAILABLE, "%s answered with an unexpected HTTP %d",
            done->server, code);
    REQUIRE(meaning != ERROR_THROTTLED, STORAGE_THROTTLED, "%s asks for fewer requests: %s",
            done->server, done->error.summary);
    REQUIRE(code < 500 && meaning != ERROR_PASSING && meaning != ERROR_OVERLAP, STORAGE_UNAVAILABLE,
            "%s answered %s", done->server, done->error.summary);
    const char *advice = known_error_of(done).advice;
    REQUIRE(advice == NULL, STORAGE_REFUSED, "%s answered %s; %s", done->server,
            done->error.summary, advice);
    REQUIRE(done->error.code[0] != '\0', STORAGE_REFUSED,
            "%s answered %s; this is not how %s answers: check %s", done->server,
            done->error.summary, done->dialect->name, done->dialect->endpoint_source);
    return FAIL(STORAGE_REFUSED, "%s answered %s", done->server, done->error.summary);
}

static status sign(const store_access *access, arena *memory, exchange *next, signed_request *out) {
    next->request.payload_sha256 = sigv4_payload_hash(memory, next->body);
    next->request.payload_size = next->body.size;
    properties config;
    next->used_token =
        next->dialect->sign_with_token != NULL &&
        cloud_store_config(access->cloud, access->call, memory, next->request.place, &config);
    if (next->used_token) {
        return next->dialect->sign_with_token(memory, config, &next->request, out);
    }
    status asked = cloud_sign(access->cloud, access->call, memory, access->catalog_uuid,
                              access->catalog_properties, &next->request, out);
    if (asked.reason == REASON_MISCONFIGURED) {
        return status_as(REASON_STORAGE_REFUSED, asked);
    }
    bool may_pass = reason_code(asked.reason) == CODE_UNAVAILABLE;
    return may_pass ? status_as(REASON_STORAGE_UNAVAILABLE, asked) : asked;
}

/* One attempt. Succeeds if an answer came, unless it was that the store's token is revoked: that
 * is a passing fault, as the vendor signs the next attempt. */
static status attempt(const store_access *access, arena *memory, exchange *next) {
    next->answer = (http_answer){0};
    next->error = (cloud_error){0};
    signed_request request = {0};
    TRY(sign(access, memory, next, &request));
    next->server = endpoint_server(memory, request.url);
    http_fetch fetch = {next->request.method, request.url, request.headers, next->body,
                        .answer_bytes_max = MAX(next->answer_bytes_max, SHORT_ANSWER_BYTES_MAX)};
    status fetched = http_client_fetch(cloud_http(access->cloud, access->catalog_uuid),
                                       access->call, memory, &fetch, &next->answer);
    if (fetched.reason == REASON_SERVICE_UNAVAILABLE) {
        fetched = next->answer.sends > 0
                      ? status_wrap(fetched, "no answer from %s", next->server)
                      : status_wrap(fetched, "cannot reach %s (check that it is up, and %s)",
                                    next->server, next->dialect->endpoint_source);
        return status_as(REASON_STORAGE_UNAVAILABLE, fetched);
    }
    TRY(fetched);
    if (next->answer.code >= 300 && next->answer.code != 304) {
        next->error = next->dialect->read_error(memory, &next->answer);
    }
    if (next->used_token && exchange_meaning(next) == ERROR_DEAD_TOKEN) {
        cloud_drop_store_config(access->cloud);
        return FAIL(STORAGE_UNAVAILABLE, "%s refused the token for --store-role: %s", next->server,
                    next->error.summary);
    }
    return OK;
}

status exchange_send_patiently(const store_access *access, arena *memory, exchange *next) {
    for (int count = 1;; count++) {
        status result = attempt(access, memory, next);
        error_meaning meaning = exchange_meaning(next);
        if (!failed(result) &&
            (next->answer.code >= 500 || meaning == ERROR_THROTTLED || meaning == ERROR_PASSING)) {
            result = exchange_failure(next);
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

static status version_of(arena *memory, const exchange *done, object_version *out) {
    const char *tag = done->dialect->read_version != NULL
                          ? done->dialect->read_version(memory, &done->answer)
                          : properties_get(done->answer.headers, done->dialect->version_header);
    tag = text_is_empty(tag) ? done->kept_version : tag;
    REQUIRE(!text_is_empty(tag) && strlen(tag) < sizeof out->text, STORAGE_UNAVAILABLE,
            "%s answered without a usable `%s`: check that it speaks %s", done->server,
            done->dialect->version_header, done->dialect->name);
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

properties exchange_read_headers(arena *memory, read_request request) {
    const char *unless = arena_text(memory, request.unless_version.text);
    const char *range = arena_printf(memory, "bytes=%" PRIu64 "-", request.offset);
    properties conditions = PROPERTIES(memory, {"if-none-match", unless[0] == '\0' ? NULL : unless},
                                       {"range", request.offset == 0 ? NULL : range});
    return properties_without_nulls(memory, conditions);
}

status exchange_read(const store_access *access, arena *memory, exchange *next,
                     read_request request, read_result *out) {
    next->answer_bytes_max = request.bytes_max == 0 ? SIZE_MAX : request.offset + request.bytes_max;
    status sent = exchange_send_patiently(access, memory, next);
    int code = next->answer.code;
    if (sent.reason == REASON_LIMIT_EXCEEDED && next->answer.sends > 0) {
        status_release(sent);
        return FAIL(LIMIT_EXCEEDED, "it is larger than the limit of %zu bytes", request.bytes_max);
    }
    TRY(sent);
    if (code == 304 && request.unless_version.text[0] != '\0') {
        out->outcome = READ_UNCHANGED;
    } else if (exchange_meaning(next) == ERROR_MISSING) {
        out->outcome = READ_MISSING;
    } else if (code == 416 && request.offset > 0) {
        *out = (read_result){READ_FOUND, .bytes = slice_of_text("")};
    } else if (code == 200 || code == 206) {
        out->outcome = READ_FOUND;
        TRY(version_of(memory, next, &out->version));
        TRY(bytes_of(memory, next, request.offset, &out->bytes));
        REQUIRE(request.bytes_max == 0 || out->bytes.size <= request.bytes_max, LIMIT_EXCEEDED,
                "it is larger than the limit of %zu bytes", request.bytes_max);
    } else {
        return exchange_failure(next);
    }
    return OK;
}

/* An answer speaks for the last copy of a request. After a resend, only one that shows the version
 * to have moved rules out that the first copy is still to land. */
static write_outcome outcome_of(const exchange *put, write_request request) {
    int code = put->answer.code;
    error_meaning meaning = exchange_meaning(put);
    if (put->answer.sends == 0) {
        return WRITE_FAILED;
    }
    if (code == 200 || code == 201) {
        return WRITE_APPLIED;
    }
    if (meaning == ERROR_CONDITION || (meaning == ERROR_MISSING && request.kind != WRITE_CREATE)) {
        return WRITE_REFUSED;
    }
    if (put->answer.sends > 1) {
        return WRITE_UNKNOWN;
    }
    if (meaning == ERROR_OVERLAP) {
        return WRITE_REFUSED;
    }
    return (code >= 400 && code < 500) || meaning == ERROR_THROTTLED ? WRITE_FAILED : WRITE_UNKNOWN;
}

write_result exchange_write(const store_access *access, arena *memory, exchange *next,
                            write_request request) {
    /* An empty header would be dropped, and the write would have no condition. */
    if (request.kind != WRITE_CREATE && request.expected.text[0] == '\0') {
        return (write_result){.outcome = WRITE_REFUSED};
    }
    next->body = request.bytes;
    write_result result = {.cause = attempt(access, memory, next)};
    result.outcome = outcome_of(next, request);
    if (result.outcome == WRITE_APPLIED) {
        result.cause = version_of(memory, next, &result.version);
        result.outcome = failed(result.cause) ? WRITE_UNKNOWN : WRITE_APPLIED;
    } else if (result.outcome == WRITE_REFUSED) {
        status_release(TAKE(result.cause));
    } else if (!failed(result.cause)) {
        result.cause = exchange_failure(next);
    }
    if (result.outcome == WRITE_UNKNOWN) {
        result.cause = status_as(REASON_STORAGE_UNAVAILABLE, result.cause);
    }
    return result;
}

status exchange_remove(const store_access *access, arena *memory, exchange *next) {
    TRY(exchange_send_patiently(access, memory, next));
    bool gone = next->answer.code / 100 == 2 || exchange_meaning(next) == ERROR_MISSING;
    return gone ? OK : exchange_failure(next);
}

/* `token` says where the page started, and is left at the next one. */
static status add_page(arena *memory, listing_page page, location folder, size_t count_max,
                       const char **token, text_list *out) {
    const char *prefix = folder.path[0] == '\0' ? "" : arena_printf(memory, "%s/", folder.path + 1);
    for (size_t i = 0; i < page.keys.count && out->count < count_max; i++) {
        const char *key = page.keys.items[i];
        REQUIRE(text_starts_with(key, prefix), INVALID_ARGUMENT, "`%s` is in another folder", key);
        if (!text_ends_with(key, "/")) { /* Some tools mark a folder with an empty object. */
            ARENA_PUSH(memory, out->items, out->count, arena_text(memory, key + strlen(prefix)));
        }
    }
    const char *next = page.next_token;
    REQUIRE(next == NULL || (next[0] != '\0' && (*token == NULL || !text_equal(next, *token))),
            INVALID_ARGUMENT, "it does not say where the next page starts");
    *token = next == NULL ? NULL : arena_text(memory, next);
    return OK;
}

status exchange_list(const store_access *access, const store_dialect *dialect,
                     const listing_dialect *listing, location folder, size_t count_max,
                     arena *memory, text_list *out) {
    const char *token = NULL;
    for (bool more = true; more && out->count < count_max; more = token != NULL) {
        SCOPED(arena_release) arena scratch = {0};
        size_t wanted = MIN(count_max - out->count, (size_t)PAGE_KEYS_MAX);
        properties query =
            properties_without_nulls(&scratch, listing->query(&scratch, wanted, token));
        exchange list = {dialect,
                         {"GET", folder, query, .is_listing = true},
                         .answer_bytes_max = PAGE_BYTES_MAX};
        TRY(exchange_send_patiently(access, &scratch, &list));
        if (list.answer.code != 200) {
            return exchange_failure(&list);
        }
        listing_page page = {0};
        status read = listing->read(&scratch, list.answer.body, &page);
        if (!failed(read)) {
            read = add_page(memory, page, folder, count_max, &token, out);
        }
        TRY(status_as(REASON_STORAGE_UNAVAILABLE,
                      status_wrap(read, "%s sent a bad listing", list.server)));
    }
    return OK;
}
