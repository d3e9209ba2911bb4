#include "lib/http/uri.h"

#include "tests/unit/harness.h"

TEST(encoding_keeps_only_unreserved_bytes) {
    CHECK_TEXT(uri_encode(memory, "aZ0-._~ /=+%ü", URI_ENCODE_SLASH),
               "aZ0-._~%20%2F%3D%2B%25%C3%BC");
    CHECK_TEXT(uri_encode(memory, "dt=1/a b", URI_KEEP_SLASH), "dt%3D1/a%20b");
}

TEST(decoding_reads_either_case_and_only_once) {
    const char *text = NULL;
    CHECK_OK(uri_decode(memory, "a%1Fb%2f%c3%BC+%2541", URI_KEEP_PLUS, &text));
    CHECK_TEXT(text, "a\037b/ü+%41");
    CHECK_OK(uri_decode(memory, "a+b%2B", URI_PLUS_IS_SPACE, &text));
    CHECK_TEXT(text, "a b+");
}

TEST(decoding_refuses_what_is_not_text) {
    const char *text = NULL;
    CHECK_FAILS(uri_decode(memory, "100%", URI_KEEP_PLUS, &text), INVALID_ARGUMENT, "escape");
    CHECK_FAILS(uri_decode(memory, "%4", URI_KEEP_PLUS, &text), INVALID_ARGUMENT, "`%4`");
    CHECK_FAILS(uri_decode(memory, "%zz", URI_KEEP_PLUS, &text), INVALID_ARGUMENT, "`%zz`");
    CHECK_FAILS(uri_decode(memory, "a%00b", URI_KEEP_PLUS, &text), INVALID_ARGUMENT, "NUL");
    CHECK_FAILS(uri_decode(memory, "%C0%AF", URI_KEEP_PLUS, &text), INVALID_ARGUMENT, "UTF-8");
}

TEST(a_query_is_split_before_it_is_decoded) {
    properties query;
    CHECK_OK(uri_decode_query(memory, "a=1%262&&bare&b%3D=x=y+z&", &query));
    CHECK_INT(query.count, 3);
    CHECK_TEXT(properties_get(query, "a"), "1&2");
    CHECK_TEXT(properties_get(query, "bare"), "");
    CHECK_TEXT(properties_get(query, "b="), "x=y z");
}
