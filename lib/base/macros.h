#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */

#define MUST_USE __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

/* `SCOPED(x_free) x *value = ...` frees the value when it goes out of scope, unless it is NULL.
 * DEFINE_SCOPED(x, x_free) allows that. */
#define SCOPED(release) __attribute__((cleanup(release##_at), unused))
#define DEFINE_SCOPED(type, release)                          \
    static inline UNUSED void release##_at(type *const *at) { \
        if (*at != NULL) {                                    \
            release(*at);                                     \
        }                                                     \
    }

/* Moves a value out of a variable, leaving it zeroed so that its scope releases nothing. */
#define TAKE(variable)                            \
    __extension__({                               \
        __typeof__(variable) taken_ = (variable); \
        (variable) = (__typeof__(variable)){0};   \
        taken_;                                   \
    })

/* For bugs only, and on in every build. Bad input and bad stored bytes get a status. */
#define ASSERT(condition) ((condition) ? (void)0 : assertion_failed(#condition, __FILE__, __LINE__))
_Noreturn void assertion_failed(const char *condition, const char *file, int line);
