#include <stdlib.h>

#include "tests/unit/harness.h"

void harness_check_int(const char *file, int line, const char *what, int64_t actual,
                       int64_t expected) {
    if (actual != expected) {
        harness_fail(file, line, "%s is %" PRId64 ", not %" PRId64, what, actual, expected);
    }
    harness_pass();
}

void harness_check_text(const char *file, int line, const char *what, const char *actual,
                        const char *expected) {
    if (actual == NULL || !text_equal(actual, expected)) {
        harness_fail(file, line, "%s is `%s`, not `%s`", what, actual == NULL ? "(null)" : actual,
                     expected);
    }
    harness_pass();
}

void harness_check_status(const char *file, int line, status result, reason expected,
                          const char *message_part) {
    const char *message = failed(result) ? result.message : "";
    if (result.reason != expected || strstr(message, message_part) == NULL) {
        harness_fail(file, line, "got %s `%s`, not %s `%s`", reason_name(result.reason), message,
                     reason_name(expected), message_part);
    }
    status_release(result);
    harness_pass();
}

const char *harness_folder(arena *memory) {
    const char *parent = getenv("TEST_TMPDIR");
    char *path = arena_printf(memory, "%s/folder-XXXXXX", parent == NULL ? "/tmp" : parent);
    ASSERT(mkdtemp(path) != NULL);
    return path;
}
