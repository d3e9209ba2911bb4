#include "tests/fuzz/fuzz.h"

#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char *seed_folder;

void harness_pass(void) {}

void harness_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s:%d: CHECK failed: ", file, line);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void fuzz_seed(slice input) {
    static int count;
    SCOPED(arena_release) arena scratch = {0};
    FILE *file = fopen(arena_printf(&scratch, "%s/%03d", seed_folder, count++), "w");
    CHECK(file != NULL);
    CHECK_INT(fwrite(input.data, 1, input.size, file), input.size);
    CHECK_INT(fclose(file), 0);
}

void fuzz_seed_text(const char *text) {
    SCOPED(arena_release) arena scratch = {0};
    fuzz_seed(fuzz_quoted(&scratch, text));
}

slice fuzz_quoted(arena *memory, const char *text) {
    char *copy = arena_text(memory, text);
    for (char *at = strchr(copy, '\''); at != NULL; at = strchr(at, '\'')) {
        *at = '"';
    }
    return slice_of_text(copy);
}

void fuzz_seed_for(char letter, slice rest) {
    SCOPED(buffer_release) buffer input = {0};
    buffer_append_byte(&input, (uint8_t)letter);
    buffer_append(&input, rest);
    fuzz_seed(buffer_slice(&input));
}

void fuzz_seed_of_sample(char letter, size_t index, slice rest) {
    SCOPED(buffer_release) buffer input = {0};
    buffer_append_byte(&input, (uint8_t)index);
    buffer_append(&input, rest);
    fuzz_seed_for(letter, buffer_slice(&input));
}

void fuzz_dispatch(arena *memory, slice input, const fuzz_parser *parsers, size_t count) {
    for (size_t i = 0; i < count && input.size > 0; i++) {
        if (input.data[0] == (uint8_t)parsers[i].letter) {
            parsers[i].try_input(memory, slice_from(input, 1));
        }
    }
}

const char **fuzz_lines(arena *memory, slice input, size_t count) {
    char *text = arena_text_from(memory, input);
    text_repair_utf8(text);
    text_list given = text_split(memory, text, '\n');
    const char **lines = ARENA_ARRAY(memory, const char *, MAX(count, given.count) + 1);
    for (size_t i = 0; i < MAX(count, given.count); i++) {
        /* Each has a block of its own, so that the sanitizer sees a read past its end. */
        lines[i] = arena_text(memory, i < given.count ? given.items[i] : "");
    }
    return lines;
}

properties fuzz_pairs(arena *memory, const char *const *lines) {
    property *pairs = NULL;
    size_t count = 0;
    for (; lines[0] != NULL && lines[1] != NULL; lines += 2) {
        ARENA_PUSH(memory, pairs, count, (property){lines[0], lines[1]});
    }
    return properties_from(memory, pairs, count);
}

bool accepted(status result) {
    if (failed(result)) {
        CHECK(!text_is_empty(result.message) && text_is_valid(slice_of_text(result.message)));
        if (result.reason == REASON_INTERNAL) {
            CHECK_OK(result);
        }
    }
    status_release(result);
    return !failed(result);
}

bool accepted_as_argument(status result) {
    if (result.reason != REASON_INVALID_ARGUMENT && result.reason != REASON_LIMIT_EXCEEDED) {
        CHECK_OK(result);
        return true;
    }
    return accepted(result);
}

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* `TARGET --seeds FOLDER` writes the seeds. */
int LLVMFuzzerInitialize(int *count, char ***arguments) {
    ASSERT(sodium_init() >= 0);
    if (*count == 3 && text_equal((*arguments)[1], "--seeds")) {
        arena memory = {0};
        seed_folder = (*arguments)[2];
        fuzz_make_seeds(&memory);
        arena_release(&memory);
        exit(EXIT_SUCCESS);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_release) arena memory = {0};
    fuzz_input(&memory, (slice){data, size});
    return 0;
}
