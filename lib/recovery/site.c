#include "lib/recovery/site.h"

#include "lib/base/clock.h"

enum { ATTEMPTS_MAX = 5, RETRY_FIRST_MS = 50 };

status site_read(site where, const char *url, arena *memory, read_result *out) {
    for (int attempt = 1;; attempt++) {
        status cause = store_read(SITE_ACCESS(where), url, (read_request){0}, memory, out);
        if (reason_code(cause.reason) != CODE_UNAVAILABLE || attempt == ATTEMPTS_MAX) {
            return cause;
        }
        status_release(cause);
        clock_sleep_ms(RETRY_FIRST_MS << (attempt - 1));
    }
}

status site_create(site where, const char *url, slice bytes) {
    SCOPED(arena_release) arena scratch = {0};
    read_result found;
    TRY(store_ensure_file(SITE_ACCESS(where), url, bytes));
    TRY(site_read(where, url, &scratch, &found));
    REQUIRE(found.outcome == READ_FOUND && slice_equal(found.bytes, bytes), STORAGE_REFUSED,
            "%s does not hold what was written: is something else writing there?", url);
    return OK;
}
