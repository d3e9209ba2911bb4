#include "lib/service/text_file.h"

#include <errno.h>
#include <stdio.h>

#define BYTES_MAX (64 * KIB)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

DEFINE_SCOPED(FILE, fclose)

static status read_all(arena *memory, FILE *from, const char **out) {
    char *text = ARENA_ARRAY(memory, char, BYTES_MAX + 1);
    size_t size = fread(text, 1, BYTES_MAX + 1, from);
    REQUIRE(!ferror(from), INVALID_ARGUMENT, "%s", strerror(errno));
    REQUIRE(size <= BYTES_MAX, LIMIT_EXCEEDED, "it is over %zu bytes", BYTES_MAX);
    REQUIRE(text_is_valid((slice){(const uint8_t *)text, size}), INVALID_ARGUMENT,
            "it is not UTF-8 text");
    while (size > 0 && (text[size - 1] == '\n' || text[size - 1] == '\r')) {
        text[--size] = '\0';
    }
    *out = text_starts_with(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
    return OK;
}

status text_file_read(arena *memory, const char *path, const char **out) {
    if (text_equal(path, "-")) {
        return status_wrap(read_all(memory, stdin, out), "standard input");
    }
    SCOPED(fclose) FILE *file = fopen(path, "re");
    REQUIRE(file != NULL, INVALID_ARGUMENT, "%s: %s", path, strerror(errno));
    return status_wrap(read_all(memory, file, out), "%s", path);
}
