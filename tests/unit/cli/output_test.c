#include "cli/output.h"

#include "tests/unit/harness.h"

TEST(what_a_terminal_would_obey_is_spelt_out) {
    CHECK_TEXT(output_safe(memory, "a\x1b[2J\r\n\t\x7f"), "a\\u001b[2J\\r\\n\\t\\u007f");
    CHECK_TEXT(output_safe(memory, "\xC2\x9B \xE2\x80\xAE\xE2\x80\xAC \xE2\x80\xA8"),
               "\\u009b \\u202e\\u202c \\u2028");
    CHECK_TEXT(output_safe(memory, "\U000E0041"), "\\udb40\\udc41");
    CHECK_TEXT(output_safe(memory, "\xFFz\xE2\x80"), "\\xffz\\xe2\\x80");
}

TEST(other_text_stays_as_it_is) {
    const char *text = "注文 cafe\u0301 می\u200Cخواهم 👩\u200D🔬 a\\b %s";
    CHECK_TEXT(output_safe(memory, text), text);
    CHECK_TEXT(output_safe(memory, ""), "");
}

TEST(columns_align_by_width_on_the_screen) {
    output_table table = OUTPUT_TABLE(memory, "NAME", "SIZE", "NOTE");
    OUTPUT_ROW(&table, "注文書", "1", NULL);
    OUTPUT_ROW(&table, "cafe\u0301", "", "x");
    OUTPUT_ROW(&table, "a\nb", "22", "y");
    CHECK_TEXT(output_table_text(&table), "NAME    SIZE  NOTE\n"
                                          "注文書  1     -\n"
                                          "cafe\u0301    -     x\n"
                                          "a\\nb    22    y\n");
}

TEST(sizes_have_about_three_figures) {
    CHECK_TEXT(output_size(memory, 1023), "1023 B");
    CHECK_TEXT(output_size(memory, 1536), "1.5 KiB");
    CHECK_TEXT(output_size(memory, MIB - 1), "1.0 MiB");
    CHECK_TEXT(output_size(memory, 120 * MIB), "120 MiB");
    CHECK_TEXT(output_size(memory, UINT64_MAX), "16.0 EiB");
}

TEST(durations_have_two_units_at_most) {
    CHECK_TEXT(output_duration(memory, 250), "250ms");
    CHECK_TEXT(output_duration(memory, 45999), "45s");
    CHECK_TEXT(output_duration(memory, 200000), "3m 20s");
    CHECK_TEXT(output_duration(memory, 7 * 86400000LL + 5000), "7d");
    CHECK_TEXT(output_time(memory, 86400000), "1970-01-02T00:00:00Z");
}
