/* The one way to report failure. A failed status owns its message: return it, or release it. */
#pragma once

#include "lib/base/macros.h"
#include "lib/base/reason.h"

typedef struct {
    reason reason;
    char *message; /* Valid UTF-8, for people. NULL on success. */
} status;

#define OK ((status){0})

/* FAIL(TABLE_NOT_FOUND, "Table does not exist: %s", name) */
#define FAIL(why, ...) ((status){REASON_##why, status_message(__VA_ARGS__)})

/* Returns from the enclosing function if the expression fails. */
#define TRY(expression)               \
    do {                              \
        status tried_ = (expression); \
        if (failed(tried_)) {         \
            return tried_;            \
        }                             \
    } while (0)

/* Returns FAIL(why, ...) from the enclosing function unless the condition holds. */
#define REQUIRE(condition, why, ...)       \
    do {                                   \
        if (!(condition)) {                \
            return FAIL(why, __VA_ARGS__); \
        }                                  \
    } while (0)

static inline bool failed(status result) {
    return result.reason != REASON_NONE;
}

/* A message for a status: cut to a few kilobytes, with bytes that are not UTF-8 replaced. */
PRINTF_LIKE(1) MUST_USE char *status_message(const char *format, ...);

/* Consumes `cause` and puts "<context>: " before its message. Success passes through. */
PRINTF_LIKE(2) MUST_USE status status_wrap(status cause, const char *format, ...);

/* Consumes `cause` and gives it another reason. Success passes through. */
static inline MUST_USE status status_as(reason why, status cause) {
    return failed(cause) ? (status){why, cause.message} : cause;
}

MUST_USE status status_copy(status original);

void status_release(status result);
static inline void status_release_at(const status *at) {
    status_release(*at);
}
