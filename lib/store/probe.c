#include "lib/store/probe.h"

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/uuid.h"
#include "lib/store/backend.h"
#include "lib/store/layout.h"

enum { ATTEMPTS_MAX = 3, RETRY_FIRST_MS = 50 };

/* The replace leaves the object as long as it was, so that only its version can fence the append
 * that follows. */
static const struct {
    const char *name;
    int kind;
    bool stale; /* Conditional on the version before the current one. */
    uint64_t offset;
    const char *bytes;
    write_outcome outcome;
} steps[] = {
    {"a create", WRITE_CREATE, false, 0, "ab", WRITE_APPLIED},
    {"an append", WRITE_APPEND, false, 2, "c", WRITE_APPLIED},
    {"an append at a wrong offset", WRITE_APPEND, false, 2, "x", WRITE_REFUSED},
    {"a replace of a stale version", WRITE_REPLACE, true, 0, "x", WRITE_REFUSED},
    {"a replace", WRITE_REPLACE, false, 0, "def", WRITE_APPLIED},
    {"an append to a stale version", WRITE_APPEND, true, 3, "x", WRITE_REFUSED},
    {"an append after a replace", WRITE_APPEND, false, 3, "g", WRITE_APPLIED},
};
#define FINAL_CONTENT "defg"

const char *store_scratch_url(arena *memory, const char *store_url) {
    return location_join(memory, layout_scratch(memory, store_url),
                         uuid_format(uuid_random()).text);
}

status store_expect_content(const store_access *access, const char *url, slice expected,
                            object_version *out) {
    SCOPED(arena_release) arena scratch = {0};
    read_result found;
    TRY(store_read(access, url, (read_request){0}, &scratch, &found));
    REQUIRE(found.outcome == READ_FOUND && slice_equal(found.bytes, expected), STORAGE_REFUSED,
            "the object does not hold what the store said it had written");
    *out = found.version;
    return OK;
}

static status run_steps(const store_access *access, const char *url) {
    object_version current = {0};
    object_version previous = {0};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        write_request request = {steps[i].kind, steps[i].stale ? previous : current,
                                 steps[i].offset, slice_of_text(steps[i].bytes),
                                 .appendable = steps[i].kind != WRITE_APPEND};
        write_result result = store_write(access, url, request);
        TRY(status_wrap(result.cause, "%s failed", steps[i].name));
        REQUIRE(result.outcome == steps[i].outcome, STORAGE_REFUSED, "it %s %s",
                result.outcome == WRITE_APPLIED ? "accepted" : "refused", steps[i].name);
        if (result.outcome == WRITE_APPLIED) {
            previous = current;
            current = result.version;
        }
    }
    return store_expect_content(access, url, slice_of_text(FINAL_CONTENT), &current);
}

static status try_appends(const store_access *access, const char *store_url) {
    for (int attempt = 1;; attempt++) {
        SCOPED(arena_release) arena scratch = {0};
        const char *url = store_scratch_url(&scratch, store_url);
        status result = run_steps(access, url);
        log_failure("removing a scratch object", store_delete(access, url));
        if (reason_code(result.reason) != CODE_UNAVAILABLE || attempt == ATTEMPTS_MAX ||
            call_is_over(access->call)) {
            return result;
        }
        status_release(result);
        clock_sleep_ms(RETRY_FIRST_MS << (attempt - 1));
    }
}

status store_probe(const store_access *access, const char *store_url, arena *memory,
                   store_findings *out) {
    location place;
    const store_backend *backend = NULL;
    TRY(store_find_backend(memory, store_url, &place, &backend));
    REQUIRE(backend->unfit_for_state == NULL, INVALID_ARGUMENT,
            "%s can hold table files but not a catalog's state, because %s", store_url,
            backend->unfit_for_state);
    *out = (store_findings){.traits = backend->traits};
    if (backend->may_append != NULL && backend->may_append(place)) {
        SCOPED(status_release) status tried = try_appends(access, store_url);
        out->traits.appends = !failed(tried);
        out->why_no_appends = failed(tried) ? arena_text(memory, tried.message) : NULL;
    }
    return OK;
}
