#include "tests/unit/harness.h"

#include <CUnit/Basic.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static CU_pSuite suite;
static arena test_memory;

void harness_register(const char *name, void (*run)(void)) {
    if (suite == NULL) {
        ASSERT(CU_initialize_registry() == CUE_SUCCESS);
        suite = CU_add_suite("unit", NULL, NULL);
    }
    ASSERT(CU_add_test(suite, name, run) != NULL);
}

void harness_run(void (*test)(arena *)) {
    test(&test_memory);
    arena_release(&test_memory);
}

void harness_pass(void) {
    CU_PASS("");
}

void harness_fail(const char *file, int line, const char *format, ...) {
    char message[8 * KIB];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    CU_assertImplementation(CU_FALSE, (unsigned)line, message, file, "", CU_TRUE);
    abort(); /* CUnit has jumped out of the test. */
}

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
    const char *message = failed(result) ? arena_defer(&test_memory, free, result.message) : "";
    if (result.reason != expected || strstr(message, message_part) == NULL) {
        harness_fail(file, line, "got %s `%s`, not %s `%s`", reason_name(result.reason), message,
                     reason_name(expected), message_part);
    }
    harness_pass();
}

const char *harness_folder(arena *memory) {
    const char *parent = getenv("TEST_TMPDIR");
    char *path = arena_printf(memory, "%s/folder-XXXXXX", parent == NULL ? "/tmp" : parent);
    ASSERT(mkdtemp(path) != NULL);
    return path;
}

int main(void) {
    ASSERT(suite != NULL && sodium_init() >= 0);
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1); /* No test may ask a metadata address. */
    setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential", 1);
    setenv("ALIBABA_CLOUD_ECS_METADATA_DISABLED", "true", 1);
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    unsigned failures = CU_get_number_of_tests_failed();
    CU_cleanup_registry();
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
