#include "cli/assignments.h"

#include <stdio.h>

#include "tests/unit/harness.h"

static status read_one(arena *memory, const char *word, properties *out) {
    return assignments_read(memory, (text_list){&word, 1}, out);
}

/* The word that reads `key` from a file with these contents. */
static const char *key_from_file(arena *memory, slice contents) {
    const char *path = arena_printf(memory, "%s/a=b", harness_folder(memory));
    FILE *file = fopen(path, "we");
    CHECK(file != NULL);
    CHECK_INT(fwrite(contents.data, 1, contents.size, file), contents.size);
    CHECK_INT(fclose(file), 0);
    return arena_printf(memory, "key@%s", path);
}

TEST(a_value_is_all_that_follows_the_first_separator) {
    const char *words[] = {"b=x=y@z", " a =", "c=@file"};
    properties read;
    CHECK_OK(assignments_read(memory, (text_list){words, COUNT_OF(words)}, &read));
    CHECK(properties_equal(read, PROPERTIES(memory, {"a", ""}, {"b", "x=y@z"}, {"c", "@file"})));
}

TEST(a_file_loses_its_byte_order_mark_and_last_line_end) {
    properties read;
    const char *word = key_from_file(memory, slice_of_text("\xEF\xBB\xBFone\ntwo \r\n"));
    CHECK_OK(read_one(memory, word, &read));
    CHECK_TEXT(properties_get(read, "key"), "one\ntwo ");
}

TEST(a_malformed_word_is_refused_without_being_repeated) {
    properties read;
    SCOPED(status_release) status result = read_one(memory, "hunter2", &read);
    CHECK_TEXT(result.message, "property 1 is not KEY=VALUE or KEY@FILE");
    CHECK_FAILS(read_one(memory, "=value", &read), INVALID_ARGUMENT, "property 1");
    CHECK_FAILS(read_one(memory, "key=\xFF", &read), INVALID_ARGUMENT, "key is not UTF-8");
}

TEST(a_file_that_is_no_value_is_refused) {
    properties read;
    const char *folder = harness_folder(memory);
    CHECK_FAILS(read_one(memory, arena_printf(memory, "key@%s/absent", folder), &read),
                INVALID_ARGUMENT, "absent: No such file");
    CHECK_FAILS(read_one(memory, arena_printf(memory, "key@%s", folder), &read), INVALID_ARGUMENT,
                "Is a directory");
    CHECK_FAILS(read_one(memory, key_from_file(memory, slice_of_text("\n")), &read),
                INVALID_ARGUMENT, "it is empty");
    CHECK_FAILS(read_one(memory, key_from_file(memory, SLICE_OF("a\0b")), &read), INVALID_ARGUMENT,
                "not UTF-8");
    CHECK_FAILS(read_one(memory, "key@/dev/zero", &read), LIMIT_EXCEEDED, "over 65536 bytes");
}
