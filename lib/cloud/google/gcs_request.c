#include "lib/cloud/google/gcs_request.h"

#include "lib/cloud/aws/sigv4.h"
#include "lib/http/uri.h"

enum { BUCKET_BYTES_MAX = 222 };

status gcs_check_bucket(const char *bucket) {
    size_t length = strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789.-_");
    REQUIRE(
        length > 0 && length <= BUCKET_BYTES_MAX && bucket[length] == '\0' && bucket[0] != '.',
        INVALID_ARGUMENT,
        "`%s` is not a GCS bucket's name, which has lower-case letters, digits, `.`, `-` and `_`",
        bucket);
    return OK;
}

status gcs_address(arena *memory, const char *endpoint, const char *token,
                   const storage_request *request, signed_request *out) {
    const char *bucket = request->place.authority;
    TRY(gcs_check_bucket(bucket));
    bool is_root = request->place.path[0] == '\0';
    REQUIRE(request->is_listing || !is_root, INVALID_ARGUMENT,
            "the location names a bucket, not an object");
    const char *name = is_root ? "" : request->place.path + 1;
    const char *path = arena_printf(memory, "/storage/v1/b/%s/o", bucket);
    properties own = {0};
    if (request->is_listing) {
        own = PROPERTIES(memory, {"prefix", is_root ? NULL : arena_printf(memory, "%s/", name)});
    } else if (text_equal(request->method, "POST")) {
        path = arena_printf(memory, "/upload%s", path);
        own = PROPERTIES(memory, {"uploadType", "media"}, {"name", name});
    } else {
        path = arena_printf(memory, "%s/%s", path, uri_encode(memory, name, URI_ENCODE_SLASH));
        own = PROPERTIES(memory, {"alt", text_equal(request->method, "GET") ? "media" : NULL});
    }
    const char *query = sigv4_query(memory, properties_merge(memory, request->query, own));
    const char *bearer = token == NULL ? NULL : arena_printf(memory, "Bearer %s", token);
    *out = (signed_request){
        arena_printf(memory, "%s%s%s%s",
                     endpoint != NULL ? endpoint : "https://storage.googleapis.com", path,
                     query[0] == '\0' ? "" : "?", query),
        properties_merge(memory, request->headers, PROPERTIES(memory, {"authorization", bearer})),
    };
    return OK;
}
