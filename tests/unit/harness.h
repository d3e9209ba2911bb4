/* CUnit without the registration. The harness has main(), and a test is:
 *
 *     TEST(splits_at_commas) { CHECK_INT(text_split(memory, "a,b", ',').count, 2); }
 *
 * `memory` is an arena that lasts for the test. A failed check ends the test. */
#pragma once

#include "lib/base/base.h"

#define TEST(name)                                                   \
    static void name(arena *memory);                                 \
    static void run_##name(void) {                                   \
        harness_run(name);                                           \
    }                                                                \
    __attribute__((constructor)) static void register_##name(void) { \
        harness_register(#name, run_##name);                         \
    }                                                                \
    static void name(UNUSED arena *memory)

#define CHECK(condition) \
    ((condition) ? harness_pass() : harness_fail(__FILE__, __LINE__, "%s", #condition))
#define CHECK_INT(actual, expected) \
    harness_check_int(__FILE__, __LINE__, #actual, (int64_t)(actual), (int64_t)(expected))
#define CHECK_TEXT(actual, expected) \
    harness_check_text(__FILE__, __LINE__, #actual, actual, expected)
/* Both consume the status. */
#define CHECK_OK(result) CHECK_FAILS(result, NONE, "")
#define CHECK_FAILS(result, why, message_part)                                            \
    do {                                                                                  \
        status checked_ = (result);                                                       \
        harness_check_status(__FILE__, __LINE__, checked_, REASON_##why, message_part);   \
        ASSERT(checked_.reason == REASON_##why); /* Tells the analyser what now holds. */ \
    } while (0)

/* A new empty folder, which Bazel removes. */
const char *harness_folder(arena *memory);

/* Says which of its cases a test has reached, for the message if it fails. */
PRINTF_LIKE(1) void harness_note(const char *format, ...);

void harness_register(const char *name, void (*run)(void));
void harness_run(void (*test)(arena *));
void harness_pass(void);
PRINTF_LIKE(3) _Noreturn void harness_fail(const char *file, int line, const char *format, ...);
void harness_check_int(const char *file, int line, const char *what, int64_t actual,
                       int64_t expected);
void harness_check_text(const char *file, int line, const char *what, const char *actual,
                        const char *expected);
void harness_check_status(const char *file, int line, status result, reason expected,
                          const char *message_part);
