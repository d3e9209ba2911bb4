#include "lib/state/state.h"
#include "tests/unit/harness.h"

TEST(defaults_are_the_documented_ones) {
    catalog_settings expected = {.append_count_max = 10000,
                                 .append_size_max = 16777216,
                                 .request_retention_ms = 21600000,
                                 .throttle_wait_min_ms = 200,
                                 .inline_update_size_max = 4190208,
                                 .undrop_retention_ms = 604800000,
                                 .inline_codec = CODEC_STRUCTURAL,
                                 .derived_files = DERIVE_IN_BACKGROUND};
    catalog_settings actual = settings_from((properties){0});
    CHECK(slice_equal(SLICE_OF(actual), SLICE_OF(expected)));
}

TEST(values_are_read_as_people_type_them) {
    properties typed = PROPERTIES(memory, {"fileio.catalog.inline", " True"},
                                  {"fileio.catalog.inline.tm.codec", "GZIP\r"},
                                  {"fileio.catalog.max.append.count", " 0 "}, {"owner", "anyone"});
    CHECK_OK(settings_check(typed));
    catalog_settings read = settings_from(typed);
    CHECK(read.inline_metadata && read.inline_codec == CODEC_GZIP && read.append_count_max == 0);
}

TEST(bad_values_and_misspelt_keys_are_refused_by_name) {
    const char *cases[][3] = {
        {"fileio.catalog.max.append.count", "-1",
         "`fileio.catalog.max.append.count` must be a whole number"},
        {"fileio.catalog.max.append.size", "16MB", "not `16MB`"},
        {"fileio.catalog.inline", "yes", "`false` or `true`"},
        {"fileio.catalog.max.apend.count", "1", "did you mean `fileio.catalog.max.append.count`"},
        {"fileio.catalgo.inline", "true", "did you mean `fileio.catalog.inline`"},
        {"fileio.catalog.something-else", "1", "`fileio.catalog.something-else` is not a setting"},
        {"fileio.catalog.inline.manifests", "true", "needs `fileio.catalog.inline`"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK_FAILS(settings_check(PROPERTIES(memory, {cases[i][0], cases[i][1]})),
                    INVALID_ARGUMENT, cases[i][2]);
    }
}
