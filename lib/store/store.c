#include "lib/store/store.h"

#include "lib/base/clock.h"
#include "lib/store/backend.h"

static const store_backend *const backends[] = {&folder_backend, &s3_backend,  &azure_backend,
                                                &oss_backend,    &gcs_backend, &hdfs_backend};

enum { FILE_ATTEMPTS_MAX = 4, FILE_RETRY_FIRST_MS = 50 };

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
    return status_wrap(backend->read(access, place, request, memory, out), "cannot read %s", url);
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
    write_result result = backend->write(access, place, request);
    result.cause = status_wrap(result.cause, "cannot write %s", url);
    return result;
}

status store_delete(const store_access *access, const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    location place;
    const store_backend *backend = NULL;
    TRY(store_find_backend(&scratch, url, &place, &backend));
    return status_wrap(backend->remove(access, place), "cannot delete %s", url);
}

status store_list(const store_access *access, const char *folder_url, size_t count_max,
                  arena *memory, text_list *out) {
    location folder;
    const store_backend *backend = NULL;
    TRY(store_find_backend(memory, folder_url, &folder, &backend));
    *out = (text_list){0};
    return status_wrap(backend->list(access, folder, count_max, memory, out), "cannot list %s",
                       folder_url);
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
