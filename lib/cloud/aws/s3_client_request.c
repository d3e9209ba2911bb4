#include "lib/cloud/aws/s3_client_request.h"

#include <ctype.h>
#include <fnmatch.h>

#include "lib/cloud/aws/s3_delete_batch.h"
#include "lib/cloud/endpoint.h"
#include "lib/http/uri.h"

#define PAYLOAD_HEADER "x-amz-content-sha256"
#define COPY_HEADER "x-amz-copy-source"
#define UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"

typedef struct {
    const char *method;
    const char *marker; /* The query parameter that makes it this operation, or NULL. */
    enum { READS, WRITES, LISTS, DELETES_BATCH } effect;
    const char *parameters[8];
} operation;

/* What a token from `s3-token` allows. The first row that fits is taken. */
static const operation operations[] = {
    {"GET",
     "list-type",
     LISTS,
     {"prefix", "delimiter", "encoding-type", "max-keys", "continuation-token", "start-after",
      "fetch-owner"}},
    {"GET", "uploadId", WRITES, {"max-parts", "part-number-marker"}},
    {"GET", NULL, READS, {"versionId", "partNumber"}},
    {"HEAD", NULL, READS, {"versionId", "partNumber"}},
    {"PUT", "uploadId", WRITES, {"partNumber"}},
    {"PUT", NULL, WRITES, {NULL}},
    {"POST", "uploads", WRITES, {NULL}},
    {"POST", "uploadId", WRITES, {NULL}},
    {"POST", "delete", DELETES_BATCH, {NULL}},
    {"DELETE", "uploadId", WRITES, {NULL}},
    {"DELETE", NULL, WRITES, {NULL}},
};

/* S3 obeys an `x-amz-` header only if it is signed. Others would grant access or lock objects. */
static const char *const signed_headers[] = {
    "content-md5",
    "x-amz-checksum-*",
    "x-amz-copy-source*",
    "x-amz-decoded-content-length",
    "x-amz-expected-bucket-owner",
    "x-amz-mp-object-size",
    "x-amz-sdk-checksum-algorithm",
    "x-amz-server-side-encryption*",
    "x-amz-storage-class",
    "x-amz-te",
    "x-amz-trailer",
    "x-amz-user-agent",
};
/* The signer's to set. */
static const char *const replaced_headers[] = {PAYLOAD_HEADER, "x-amz-date",
                                               "x-amz-security-token"};

#define MATCHES(text, patterns) matches(text, patterns, COUNT_OF(patterns))
static bool matches(const char *text, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count && patterns[i] != NULL; i++) {
        if (fnmatch(patterns[i], text, 0) == 0) {
            return true;
        }
    }
    return false;
}

static status find_operation(const storage_request *request, const operation **out) {
    const operation *found = NULL;
    for (size_t i = 0; i < COUNT_OF(operations) && found == NULL; i++) {
        const char *marker = operations[i].marker;
        if (text_equal(operations[i].method, request->method) &&
            (marker == NULL || properties_get(request->query, marker) != NULL)) {
            found = &operations[i];
        }
    }
    REQUIRE(found != NULL, PERMISSION_DENIED, "this `%s` is not an operation on a table's files",
            request->method);
    for (size_t i = 0; i < request->query.count; i++) {
        const char *name = request->query.items[i].key;
        /* Some SDKs add `x-id`, which S3 ignores. */
        REQUIRE(MATCHES(name, found->parameters) || text_equal(name, "x-id") ||
                    (found->marker != NULL && text_equal(name, found->marker)),
                PERMISSION_DENIED, "the query parameter `%s` is not allowed", name);
    }
    *out = found;
    return OK;
}

static bool is_plain_header(property header) {
    return header.key[strspn(header.key, "abcdefghijklmnopqrstuvwxyz0123456789-")] == '\0' &&
           !text_has_control(header.value);
}

static bool lists_within(const storage_request *request) {
    const char *folder = request->place.path;
    const char *prefix = properties_get(request->query, "prefix");
    size_t length = strlen(folder);
    return length == 0 ||
           (prefix != NULL && text_starts_with(prefix, folder + 1) && prefix[length - 1] == '/');
}

status s3_client_check_shape(const storage_request *request, bool *on_bucket) {
    const operation *kind = NULL;
    TRY(find_operation(request, &kind));
    *on_bucket = kind->effect == LISTS || kind->effect == DELETES_BATCH;
    REQUIRE(kind->effect == LISTS ? lists_within(request) : request->place.path[0] != '\0',
            PERMISSION_DENIED, "it reaches past its location");
    for (size_t i = 0; i < request->headers.count; i++) {
        property header = request->headers.items[i];
        REQUIRE(MATCHES(header.key, signed_headers) && is_plain_header(header), PERMISSION_DENIED,
                "the header `%s` is not allowed", header.key);
    }
    const char *hash = request->payload_sha256;
    bool is_hash = strlen(hash) == 64 && hash[strspn(hash, "0123456789abcdef")] == '\0';
    bool is_unsigned = text_equal(hash, UNSIGNED_PAYLOAD) ||
                       text_equal(hash, "STREAMING-" UNSIGNED_PAYLOAD "-TRAILER");
    REQUIRE(is_hash || (is_unsigned && kind->effect != DELETES_BATCH), INVALID_ARGUMENT,
            "`" PAYLOAD_HEADER "` is neither a hash nor a kind of unsigned payload");
    return OK;
}

/* Reading the URL. */

typedef struct {
    const char *bucket;
    const char *key; /* "" for the bucket itself. */
} object_name;

static status split_path(arena *memory, const char *encoded, object_name *out) {
    const char *path = NULL;
    TRY(uri_decode(memory, encoded + (encoded[0] == '/'), URI_KEEP_PLUS, &path));
    size_t length = strcspn(path, "/");
    *out = (object_name){arena_printf(memory, "%.*s", (int)length, path),
                         path + length + (path[length] == '/')};
    return OK;
}

/* In lower case, and without the scheme or its default port. */
static const char *server_of(arena *memory, const char *url) {
    char *server = arena_text(memory, endpoint_server(memory, url));
    for (char *at = server; *at != '\0'; at++) {
        *at = (char)tolower((uint8_t)*at);
    }
    if (text_ends_with(server, text_starts_with(server, "https:") ? ":443" : ":80")) {
        *strrchr(server, ':') = '\0';
    }
    const char *slashes = strstr(server, "//");
    return slashes == NULL ? "" : slashes + 2;
}

static status read_url(arena *memory, const s3_site *site, const char *url, object_name *out) {
    /* Without an endpoint, SDKs may use AWS's global name for the regional one. */
    const char *endpoints[] = {
        site->endpoint != NULL ? site->endpoint : endpoint_of_aws(memory, "s3", site->region),
        site->endpoint != NULL ? site->endpoint : "https://s3.amazonaws.com"};
    const char *server = server_of(memory, url);
    const char *path = url + strlen(endpoint_server(memory, url));
    for (size_t i = 0; i < COUNT_OF(endpoints); i++) {
        const char *known = arena_printf(memory, ".%s", server_of(memory, endpoints[i]));
        const char *base = endpoints[i] + strlen(endpoint_server(memory, endpoints[i]));
        if (!text_starts_with(path, arena_printf(memory, "%s/", base)) && !text_equal(path, base)) {
            continue;
        }
        if (text_equal(server, known + 1)) {
            return split_path(memory, path + strlen(base), out);
        }
        if (text_ends_with(server, known)) {
            int length = (int)(strlen(server) - strlen(known));
            return split_path(
                memory, arena_printf(memory, "%.*s%s", length, server, path + strlen(base)), out);
        }
    }
    return FAIL(PERMISSION_DENIED, "the table's files are at %s, not at %s", endpoints[0],
                endpoint_server(memory, url));
}

/* Checking what it reaches. */

/* `out` is the object or, for a prefix, the folder that holds all of its keys. */
static status check_key(arena *memory, const s3_client_scope *scope, object_name name,
                        bool is_prefix, location *out) {
    const char *url = arena_printf(memory, "s3://%s/%s", name.bucket, name.key);
    location place;
    /* This refuses dot segments. Some servers also resolve a backslash. */
    TRY(status_as(REASON_PERMISSION_DENIED, location_parse(memory, url, &place)));
    REQUIRE(strchr(url, '\\') == NULL && (is_prefix || !text_ends_with(url, "/")),
            PERMISSION_DENIED, "`%s` has a backslash, or ends in a slash", url);
    for (size_t i = 0; i < scope->locations.count; i++) {
        location folder;
        TRY(location_parse(memory, scope->locations.items[i], &folder));
        if (text_starts_with(url, arena_printf(memory, "%s/", location_format(memory, folder)))) {
            *out = is_prefix ? folder : place;
            return OK;
        }
    }
    return FAIL(PERMISSION_DENIED, "`%s` is outside the table", url);
}

static status check_copy_source(arena *memory, const s3_client_scope *scope, const char *source) {
    const char *query = source + strcspn(source, "?");
    /* Servers differ on what these two mean, unless they are escaped. */
    REQUIRE(strpbrk(source, "#+") == NULL &&
                (query[0] == '\0' || text_starts_with(query, "?versionId=")),
            PERMISSION_DENIED, "it is not a percent-encoded bucket and key");
    object_name name;
    TRY(split_path(memory, arena_printf(memory, "%.*s", (int)(query - source), source), &name));
    return check_key(memory, scope, name, false, &(location){0});
}

/* The signature covers the body's hash, so no other keys can be sent with it. */
static status check_batch(arena *memory, const s3_client_scope *scope, const char *bucket,
                          const char *body, storage_request *out) {
    REQUIRE(!text_is_empty(body), PERMISSION_DENIED,
            "a batch delete must come with its `body`, so that its keys can be checked");
    text_list keys;
    TRY(s3_delete_batch_keys(memory, body, &keys));
    for (size_t i = 0; i < keys.count; i++) {
        TRY(check_key(memory, scope, (object_name){bucket, keys.items[i]}, false, &out->place));
    }
    out->payload_sha256 = sigv4_payload_hash(memory, slice_of_text(body));
    return OK;
}

static properties headers_to_sign(arena *memory, properties all) {
    property *kept = NULL;
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        const char *name = all.items[i].key;
        if ((text_starts_with(name, "x-amz-") || MATCHES(name, signed_headers)) &&
            !MATCHES(name, replaced_headers)) {
            ARENA_PUSH(memory, kept, count, all.items[i]);
        }
    }
    return (properties){kept, count};
}

status s3_client_request_admit(arena *memory, const s3_client_scope *scope,
                               const s3_client_request *request, storage_request *out) {
    const char *hash = properties_get(request->headers, PAYLOAD_HEADER);
    *out = (storage_request){.method = request->method,
                             .headers = headers_to_sign(memory, request->headers),
                             .payload_sha256 = hash == NULL ? UNSIGNED_PAYLOAD : hash,
                             .for_client = true};
    int length = (int)strcspn(request->uri, "?");
    const char *query = request->uri + length;
    object_name name;
    TRY(read_url(memory, &scope->site, arena_printf(memory, "%.*s", length, request->uri), &name));
    TRY(uri_decode_query(memory, query + (query[0] == '?'), &out->query));
    const operation *kind = NULL;
    TRY(find_operation(out, &kind));
    REQUIRE(scope->may_write || kind->effect == READS || kind->effect == LISTS, PERMISSION_DENIED,
            "the caller may only read this table");
    out->is_listing = kind->effect == LISTS;
    REQUIRE(name.key[0] == '\0' || kind->effect == READS || kind->effect == WRITES,
            PERMISSION_DENIED, "`%s` is asked of a bucket, not of an object", kind->marker);
    if (out->is_listing) {
        const char *prefix = properties_get(out->query, "prefix");
        name.key = prefix == NULL ? "" : prefix;
    }
    TRY(kind->effect == DELETES_BATCH
            ? check_batch(memory, scope, name.bucket, request->body, out)
            : check_key(memory, scope, name, out->is_listing, &out->place));
    const char *source = properties_get(out->headers, COPY_HEADER);
    if (source != NULL) {
        TRY(status_wrap(check_copy_source(memory, scope, source), "`" COPY_HEADER "`"));
    }
    return s3_client_check_shape(out, &(bool){false});
}
