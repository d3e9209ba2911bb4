#include "tests/unit/harness.h"

#include <CUnit/Basic.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static CU_pSuite suite;
static arena test_memory;
static char note[256];

void harness_register(const char *name, void (*run)(void)) {
    if (suite == NULL) {
        ASSERT(CU_initialize_registry() == CUE_SUCCESS);
        suite = CU_add_suite("unit", NULL, NULL);
    }
    ASSERT(CU_add_test(suite, name, run) != NULL);
}

void harness_run(void (*test)(arena *)) {
    note[0] = '\0';
    test(&test_memory);
    arena_release(&test_memory);
}

void harness_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
}

void harness_pass(void) {
    CU_PASS("");
}

void harness_fail(const char *file, int line, const char *format, ...) {
    char message[8 * KIB];
    va_list arguments;
    va_start(arguments, format);
    int used = note[0] == '\0' ? 0 : snprintf(message, sizeof message, "%s: ", note);
    (void)vsnprintf(message + used, sizeof message - (size_t)used, format, arguments);
    va_end(arguments);
    CU_assertImplementation(CU_FALSE, (unsigned)line, message, file, "", CU_TRUE);
    abort(); /* CUnit has jumped out of the test. */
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
