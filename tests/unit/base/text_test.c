#include "lib/base/base64.h"
#include "lib/base/properties.h"
#include "lib/base/uuid.h"
#include "tests/unit/harness.h"

TEST(splitting_keeps_empty_pieces) {
    CHECK_TEXT(text_join(memory, text_split(memory, ",a,,b,", ','), "|"), "|a||b|");
    CHECK_INT(text_split(memory, "", ',').count, 0);
}

TEST(numbers_and_booleans_are_read_as_people_type_them) {
    int64_t number = 0;
    CHECK(text_to_int64(" 9223372036854775807\r\n", &number) && number == INT64_MAX);
    CHECK(!text_to_int64("9223372036854775808", &number));
    CHECK(!text_to_int64("12k", &number) && !text_to_int64(" ", &number));
    bool flag = false;
    CHECK(text_to_bool(" TRUE ", &flag) && flag);
    CHECK(!text_to_bool("yes", &flag));
}

TEST(a_slip_is_matched_to_the_nearest_word) {
    text_list words = text_split(memory, "store,port,grpc-port", ',');
    CHECK_TEXT(text_nearest("grcp-port", words), "grpc-port");
    CHECK(text_nearest("warehouse", words) == NULL);
}

TEST(a_message_is_always_valid_text) {
    CHECK_FAILS(status_wrap(FAIL(INTERNAL, "%s", "a\xff\xc3"), "in %d", 1), INTERNAL, "in 1: a??");
    CHECK(text_has_control("a\xc2\x85") && !text_has_control("\xc2\xa0é"));
}

TEST(merging_properties_sets_and_removes) {
    properties base = PROPERTIES(memory, {"b", "1"}, {"a", "2"}, {"b", "3"}, {"d", "4"});
    properties merged = properties_merge(memory, base, PROPERTIES(memory, {"a", NULL}, {"c", "5"}));
    CHECK(properties_equal(merged, PROPERTIES(memory, {"b", "3"}, {"c", "5"}, {"d", "4"})));
}

TEST(base64_has_no_digit_past_ascii) {
    const int variant = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
    uint8_t bytes[4];
    size_t size = 0;
    CHECK(base64_decode("AA__", variant, NULL, bytes, &size));
    CHECK(slice_equal((slice){bytes, size}, (slice){(const uint8_t *)"\x00\x0f\xff", 3}));
    CHECK(!base64_decode("AAé", variant, NULL, bytes, &size));
}

TEST(uuids_round_trip_and_give_their_time) {
    uuid id;
    CHECK(uuid_parse("017F22E2-79B0-7CC3-98C4-DC0C0C07398F", &id));
    CHECK_TEXT(uuid_format(id).text, "017f22e2-79b0-7cc3-98c4-dc0c0c07398f");
    int64_t time_ms = 0;
    CHECK(uuid_time_ms(id, &time_ms));
    CHECK_INT(time_ms, 1645557742000);
    CHECK(!uuid_time_ms(uuid_random(), &time_ms));
    CHECK(!uuid_parse("017f22e279b07cc398c4dc0c0c07398f", &id));
}

TEST(numbers_and_pieces_are_spelt_as_printf_spells_them) {
    const int64_t numbers[] = {0, 7, -7, 10, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        CHECK_TEXT(TEXT_CONCAT(memory, "<", text_from_int64(memory, numbers[i]), "", ">"),
                   arena_printf(memory, "<%" PRId64 ">", numbers[i]));
    }
}

TEST(a_formatted_text_may_be_of_any_length) {
    for (int length = 509; length < 515; length++) {
        const char *text = arena_printf(memory, "%*s", length, "end");
        CHECK(strlen(text) == (size_t)length && text_ends_with(text, " end"));
    }
}
