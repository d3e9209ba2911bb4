#include "lib/store/store.h"

#include "lib/base/clock.h"
#include "lib/metrics/metrics.h"
#include "lib/store/backend.h"

static const store_backend *const backends[] = {&folder_backend, &s3_backend,  &azure_backend,
                                                &oss_backend,    &gcs_backend, &hdfs_backend};

enum { FILE_ATTEMPTS_MAX = 4, FILE_RETRY_FIRST_MS = 50 };

static const metric requests = {"growler_store_requests_total",
                                "Operations on storage, by outcome.", METRIC_COUNTER,
                                .labels = {"scheme", "operation", "outcome"}};
static const metric durations = {"growler_store_request_duration_seconds",
                                 "How long they took, any call to the vendor included.",
                                 METRIC_OF_DURATIONS, .labels = {"scheme", "operation"}};

typedef struct {
    const store_backend *backend;
    const char *operation;
    int64_t began_us;
} attempt_timer;

static attempt_timer start_timer(const store_backend *backend, const char *operation) {
    return (attempt_timer){backend, operation, clock_steady_us()};
}

static void measure(attempt_timer timer, const char *outcome) {
    metric_add(&requests, LABELS(timer.backend->scheme, timer.operation, outcome), 1);
    metric_observe_since(&durations, LABELS(timer.backend->scheme, timer.operation),
                         timer.began_us);
}

static const char *outcome_of(status result, const char *success) {
    switch (result.reason) {
    case REASON_NONE:
        return success;
    case REASON_STORAGE_THROTTLED:
        return "throttled";
    case REASON_CANCELLED:
        return "cancelled";
    default:
        return "failed";
    }
}

status store_find_backend(arena *memory, const char *url, location *place,
                          const store_backend **out) {
    TRY(location_parse(memory, url, place));
    text_list schemes = {0};
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (text_equal(backends[i]->scheme, place->scheme)) {
            *out = backends[i];
            return OK;
        }
        ARENA_PUSH(memory, schemes.items, schemes.count, backends[i]->scheme);
    }
    return FAIL(INVALID_ARGUMENT, "Invalid location `%s`: the scheme `%s` is not one of: %s", url,
                place->scheme, text_join(memory, schemes, ", "));
}

status store_traits_of(const char *url, store_traits *out) {
    SCOPED(arena_release) arena scratch = {0};
    location place;
    const store_backend *backend = NULL;
    TRY(store_find_backend(&scratch, url, &place, &backend));
    *out = backend->traits;
    return OK;
}

status store_read(const store_access *access, const char *url, read_request request, arena *memory,
                  read_result *out) {
    location place;
    const store_backend *backend = NULL;
    TRY(store_find_backend(memory, url, &place, &backend));
    *out = (read_result){0};
    static const char *const outcomes[] = {
        [READ_FOUND] = "ok", [READ_UNCHANGED] = "unchanged", [READ_MISSING] = "missing"};
    attempt_timer timer = start_timer(backend, "read");
    status result = backend->read(access, place, request, memory, out);
    measure(timer, outcome_of(result, outcomes[out->outcome]));
    return status_wrap(result, "cannot read %s", url);
}

write_result store_write(const store_access *access, const char *url, write_request request) {
    SCOPED(arena_release) arena scratch = {0};
    location place;
    const store_backend *backend = NULL;
    status found = store_find_backend(&scratch, url, &place, &backend);
    if (failed(found)) {
        return (write_result){.outcome = WRITE_FAILED, .cause = found};
    }
    ASSERT(request.kind != WRITE_APPEND || backend->traits.appends ||
           (backend->may_append != NULL && backend->may_append(place)));
    static const char *const kinds[] = {
        [WRITE_CREATE] = "create", [WRITE_REPLACE] = "replace", [WRITE_APPEND] = "append"};
    attempt_timer timer = start_timer(backend, kinds[request.kind]);
    write_result result = backend->write(access, place, request);
    measure(timer, result.outcome == WRITE_UNKNOWN   ? "unknown"
                   : result.outcome == WRITE_REFUSED ? "condition_failed"
                                                     : outcome_of(result.cause, "ok"));
    result.cause = status_wrap(result.cause, "cannot write %s", url);
    return result;
}

status store_delete(const store_access *access, const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    location place;
    const store_backend *backend = NULL;
    TRY(store_find_backend(&scratch, url, &place, &backend));
    attempt_timer timer = start_timer(backend, "delete");
    status result = backend->remove(access, place);
    measure(timer, outcome_of(result, "ok"));
    return status_wrap(result, "cannot delete %s", url);
}

status store_list(const store_access *access, const char *folder_url, size_t count_max,
                  arena *memory, text_list *out) {
    location folder;
    const store_backend *backend = NULL;
    TRY(store_find_backend(memory, folder_url, &folder, &backend));
    *out = (text_list){0};
    attempt_timer timer = start_timer(backend, "list");
    status result = backend->list(access, folder, count_max, memory, out);
    measure(timer, outcome_of(result, "ok"));
    return status_wrap(result, "cannot list %s", folder_url);
}

status store_list_staging(const char *folder_url, arena *memory, text_list *out) {
    location folder;
    const store_backend *backend = NULL;
    TRY(store_find_backend(memory, folder_url, &folder, &backend));
    *out = (text_list){0};
    return backend->list_staging == NULL ? OK
                                         : status_wrap(backend->list_staging(folder, memory, out),
                                                       "cannot list %s", folder_url);
}

status store_make_folder(const store_access *access, const char *folder_url) {
    SCOPED(arena_release) arena scratch = {0};
    location folder;
    const store_backend *backend = NULL;
    TRY(store_find_backend(&scratch, folder_url, &folder, &backend));
    return backend->make_folder == NULL
               ? OK
               : status_wrap(backend->make_folder(access, folder), "cannot make %s", folder_url);
}

status store_read_file(const store_access *access, const char *url, size_t bytes_max, arena *memory,
                       slice *out) {
    read_result result;
    TRY(store_read(access, url, (read_request){.bytes_max = bytes_max}, memory, &result));
    REQUIRE(result.outcome == READ_FOUND, FILE_NOT_FOUND, "File does not exist: %s", url);
    *out = result.bytes;
    return OK;
}

status store_exists(const store_access *access, const char *url, bool *out) {
    /* Past the end of any object, so that no bytes are fetched. */
    const read_request nothing = {.offset = UINT64_C(1) << 50};
    SCOPED(arena_release) arena scratch = {0};
    read_result result;
    TRY(store_read(access, url, nothing, &scratch, &result));
    *out = result.outcome != READ_MISSING;
    return OK;
}

static status try_ensure_file(const store_access *access, const char *url, slice bytes) {
    write_result result =
        store_write(access, url, (write_request){.kind = WRITE_CREATE, .bytes = bytes});
    if (result.outcome != WRITE_REFUSED) {
        return result.cause;
    }
    /* S3 also refuses a write that overlaps another, and that one may yet fail. */
    bool exists = false;
    TRY(store_exists(access, url, &exists));
    REQUIRE(exists, STORAGE_UNAVAILABLE, "cannot write %s: another write to it is under way", url);
    return OK;
}

status store_ensure_file(const store_access *access, const char *url, slice bytes) {
    for (int attempt = 1;; attempt++) {
        status cause = try_ensure_file(access, url, bytes);
        if (reason_code(cause.reason) != CODE_UNAVAILABLE || attempt == FILE_ATTEMPTS_MAX ||
            call_is_over(access->call)) {
            return cause;
        }
        status_release(cause);
        clock_sleep_ms(FILE_RETRY_FIRST_MS << (attempt - 1));
    }
}
