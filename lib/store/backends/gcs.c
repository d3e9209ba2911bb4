/* Google Cloud Storage as a store, through its JSON API. A version is a generation. */
#include "lib/cloud/google/error.h"
#include "lib/cloud/google/gcs_request.h"
#include "lib/json/json.h"
#include "lib/store/backend.h"
#include "lib/store/exchange.h"

#define NO_BUCKET "bucketNotFound"
#define GENERATION_HEADER "x-goog-generation"
#define CHECK_IDENTITY \
    "check the vendor's GOOGLE_APPLICATION_CREDENTIALS, or the catalog's gcs-service-account-file"

static const known_error errors[] = {
    {"notFound", ERROR_MISSING, NULL},
    {NO_BUCKET, ERROR_OTHER,
     "the bucket does not exist: create it, or check its name and the endpoint"},
    {"conflict", ERROR_OVERLAP, NULL},
    {"authError", ERROR_DEAD_TOKEN, "the token is revoked or has expired: " CHECK_IDENTITY},
    {"required", ERROR_OTHER,
     "check that the vendor's STORAGE_EMULATOR_HOST is not set by mistake"},
    {"forbidden", ERROR_OTHER,
     "check that the identity has roles/storage.objectUser there, and that the bucket has uniform "
     "bucket-level access"},
};

/* An upload or a listing can miss nothing but its bucket. */
static cloud_error read_bucket_error(arena *memory, const http_answer *answer) {
    cloud_error error = google_error(memory, answer);
    error.code = answer->code == 404 ? NO_BUCKET : error.code;
    return error;
}

/* Only the words tell a missing bucket from a missing object. */
static cloud_error read_object_error(arena *memory, const http_answer *answer) {
    cloud_error error = google_error(memory, answer);
    bool lacks_bucket = answer->code == 404 && strstr(error.summary, "No such object") == NULL &&
                        strstr(error.summary, "bucket does not exist") != NULL;
    error.code = lacks_bucket ? NO_BUCKET : error.code;
    return error;
}

static const char *read_upload_generation(arena *memory, const http_answer *answer) {
    json_t *object = NULL;
    status_release(json_parse(memory, answer->body, &object));
    return json_string_value(json_member(object, "generation"));
}

static status sign_with_token(arena *memory, properties config, const storage_request *request,
                              signed_request *out) {
    return gcs_address(memory, properties_get(config, GCS_ENDPOINT_KEY),
                       properties_get(config, GCS_TOKEN_KEY), request, out);
}

#define GCS_DIALECT                                                                         \
    .name = "GCS",                                                                          \
    .endpoint_source =                                                                      \
        "the vendor's STORAGE_EMULATOR_HOST or CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE",    \
    .version_header = GENERATION_HEADER, .errors = errors, .error_count = COUNT_OF(errors), \
    .sign_with_token = sign_with_token

static const store_dialect object_dialect = {GCS_DIALECT, .read_error = read_object_error};
static const store_dialect bucket_dialect = {GCS_DIALECT, .read_error = read_bucket_error,
                                             .read_version = read_upload_generation};

/* 0 is none: as a condition, it stands for "no object". */
static bool is_generation(const char *version) {
    int64_t number = 0;
    return version[strspn(version, "0123456789")] == '\0' && text_to_int64(version, &number) &&
           number > 0;
}

static status gcs_read(const store_access *access, location place, read_request request,
                       arena *memory, read_result *out) {
    const char *unless = request.unless_version.text;
    properties range = exchange_read_headers(memory, (read_request){.offset = request.offset});
    exchange get = {&object_dialect, .request = {"GET", place, .headers = range}};
    if (is_generation(unless)) {
        get.request.query = PROPERTIES(memory, {"ifGenerationNotMatch", unless});
    }
    TRY(exchange_read(access, memory, &get, request, out));
    /* fake-gcs-server ignores the condition. */
    const char *found = properties_get(get.answer.headers, GENERATION_HEADER);
    if (out->outcome == READ_FOUND && found != NULL && text_equal(found, unless)) {
        *out = (read_result){.outcome = READ_UNCHANGED};
    }
    return OK;
}

static write_result gcs_write(const store_access *access, location place, write_request request) {
    SCOPED(arena_release) arena scratch = {0};
    bool creates = request.kind == WRITE_CREATE;
    if (!creates && !is_generation(request.expected.text)) {
        return (write_result){.outcome = WRITE_REFUSED};
    }
    exchange post = {
        &bucket_dialect,
        .request = {
            "POST", place,
            PROPERTIES(&scratch, {"ifGenerationMatch", creates ? "0" : request.expected.text}),
            .headers = PROPERTIES(&scratch, {"content-type", "application/octet-stream"})}};
    return exchange_write(access, &scratch, &post, request);
}

static status gcs_remove(const store_access *access, location place) {
    SCOPED(arena_release) arena scratch = {0};
    return exchange_remove(access, &scratch,
                           &(exchange){&object_dialect, .request = {"DELETE", place}});
}

static properties page_query(arena *memory, size_t count, const char *token) {
    return PROPERTIES(memory, {"fields", "kind,items(name),nextPageToken"},
                      {"maxResults", arena_printf(memory, "%zu", count)}, {"pageToken", token});
}

static status read_page(arena *memory, slice body, listing_page *out) {
    json_t *page = NULL;
    const char *kind = NULL;
    json_t *items = NULL;
    TRY(json_parse(memory, body, &page));
    TRY(json_required_text(page, "kind", &kind));
    REQUIRE(text_equal(kind, "storage#objects"), INVALID_ARGUMENT, "it is a `%s`", kind);
    TRY(json_optional_array(page, "items", &items));
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *name = NULL;
        TRY(json_required_text(json_array_get(items, i), "name", &name));
        ARENA_PUSH(memory, out->keys.items, out->keys.count, name);
    }
    return json_optional_text(page, "nextPageToken", &out->next_token);
}

static status gcs_list(const store_access *access, location folder, size_t count_max, arena *memory,
                       text_list *out) {
    const listing_dialect listing = {page_query, read_page};
    return exchange_list(access, &bucket_dialect, &listing, folder, count_max, memory, out);
}

const store_backend gcs_backend = {
    .scheme = "gs",
    .traits.write_interval_ms = 1000,
    .read = gcs_read,
    .write = gcs_write,
    .remove = gcs_remove,
    .list = gcs_list,
};
