#include "lib/cloud/aws/sigv4.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "lib/base/clock.h"
#include "lib/http/uri.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

typedef struct {
    uint8_t bytes[SHA256_DIGEST_LENGTH];
} digest;

const char *sigv4_payload_hash(arena *memory, slice payload) {
    digest hash;
    ASSERT(SHA256(payload.data, payload.size, hash.bytes) != NULL);
    return text_hex(memory, SLICE_OF(hash));
}

static void hmac(slice key, const char *text, digest *out) {
    ASSERT(HMAC(EVP_sha256(), key.data, (int)key.size, (const uint8_t *)text, strlen(text),
                out->bytes, NULL) != NULL);
}

/* The key is narrowed by each part of the scope in turn, and the last link signs the text. */
static const char *signature(arena *memory, const char *secret, const char *scope,
                             const char *text) {
    char *first = arena_printf(memory, "AWS4%s", secret);
    text_list links = text_split(memory, scope, '/');
    digest keys[2];
    slice key = slice_of_text(first);
    for (size_t i = 0; i < links.count; i++) {
        hmac(key, links.items[i], &keys[i % 2]);
        key = SLICE_OF(keys[i % 2]);
    }
    digest result;
    hmac(key, text, &result);
    OPENSSL_cleanse(first, strlen(first));
    OPENSSL_cleanse(keys, sizeof keys);
    return text_hex(memory, SLICE_OF(result));
}

const char *sigv4_query(arena *memory, properties query) {
    property *pairs = ARENA_ARRAY(memory, property, query.count);
    for (size_t i = 0; i < query.count; i++) {
        pairs[i] = (property){uri_encode(memory, query.items[i].key, URI_ENCODE_SLASH),
                              uri_encode(memory, query.items[i].value, URI_ENCODE_SLASH)};
    }
    properties sorted = properties_from(memory, pairs, query.count);
    buffer out = {0};
    for (size_t i = 0; i < sorted.count; i++) {
        buffer_printf(&out, "%s%s=%s", i == 0 ? "" : "&", sorted.items[i].key,
                      sorted.items[i].value);
    }
    return (const char *)arena_adopt(memory, &out).data;
}

/* A value is signed without the spaces around it, and with each run of them as one. */
static const char *header_block(arena *memory, properties headers) {
    buffer out = {0};
    for (size_t i = 0; i < headers.count; i++) {
        buffer_printf(&out, "%s:", headers.items[i].key);
        for (const char *at = text_trim(memory, headers.items[i].value); *at != '\0'; at++) {
            if (at[0] != ' ' || at[1] != ' ') {
                buffer_append_byte(&out, (uint8_t)*at);
            }
        }
        buffer_append_byte(&out, '\n');
    }
    return (const char *)arena_adopt(memory, &out).data;
}

static const char *header_names(arena *memory, properties headers) {
    text_list names = {0};
    for (size_t i = 0; i < headers.count; i++) {
        ARENA_PUSH(memory, names.items, names.count, headers.items[i].key);
    }
    return text_join(memory, names, ";");
}

signed_request sigv4_sign(arena *memory, const aws_key *key, const sigv4_request *request) {
    const char *stamp =
        arena_text(memory, clock_format_time(request->time_ms, "%Y%m%dT%H%M%SZ").text);

    const char *authority = strstr(request->endpoint, "://") + strlen("://");
    const char *base_path = authority + strcspn(authority, "/");
    const char *host = arena_printf(memory, "%.*s", (int)(base_path - authority), authority);
    properties headers = properties_merge(memory, request->headers,
                                          PROPERTIES(memory, {"host", host},
                                                     {"x-amz-date", arena_text(memory, stamp)},
                                                     {"x-amz-security-token", key->session_token}));
    const char *names = header_names(memory, headers);
    const char *path = uri_encode(memory, request->path, URI_KEEP_SLASH);
    const char *query = sigv4_query(memory, request->query);
    const char *canonical =
        arena_printf(memory, "%s\n%s%s\n%s\n%s\n%s\n%s", request->method, base_path, path, query,
                     header_block(memory, headers), names, request->payload_sha256);

    const char *scope =
        arena_printf(memory, "%.8s/%s/%s/aws4_request", stamp, request->region, request->service);
    const char *text = arena_printf(memory, ALGORITHM "\n%s\n%s\n%s", stamp, scope,
                                    sigv4_payload_hash(memory, slice_of_text(canonical)));
    const char *authorization =
        arena_printf(memory, ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s", key->id,
                     scope, names, signature(memory, key->secret, scope, text));
    return (signed_request){
        .url = arena_printf(memory, "%s%s%s%s", request->endpoint, path,
                            query[0] == '\0' ? "" : "?", query),
        .headers =
            properties_merge(memory, headers, PROPERTIES(memory, {"authorization", authorization})),
    };
}
