#include <unistd.h>

#include "lib/store/layout.h"
#include "tests/unit/harness.h"

static location parsed(arena *memory, const char *text) {
    location place;
    CHECK_OK(location_parse(memory, text, &place));
    return place;
}

TEST(spellings_of_one_place_are_equal) {
    const char *pairs[][2] = {{"S3A://b/x/", "s3://b/x"}, {"file:/a//b/", "file:///a/b"},
                              {"/a", "file:///a"},        {"file://localhost/a", "file:///a"},
                              {"s3://b", "s3://b"},       {"s3://b/x//y%2F", "s3://b/x//y%2F"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        CHECK_TEXT(location_format(memory, parsed(memory, pairs[i][0])), pairs[i][1]);
    }
    CHECK(location_contains(parsed(memory, "s3://b/orders"), parsed(memory, "s3n://b/orders/x")));
    CHECK(!location_overlaps(parsed(memory, "s3://b/orders"), parsed(memory, "s3://b/orders2")));
}

TEST(bad_locations_are_refused_with_the_cause) {
    const char *pairs[][2] = {{"data/t", "absolute path"},    {"s3://b/a/../c", "`..` segment"},
                              {"s3:///x", "no bucket"},       {"file://tmp/x", "the host `tmp`"},
                              {"/a\nb", "control character"}, {"", "absolute path"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        CHECK_FAILS(location_parse(memory, pairs[i][0], &(location){0}), INVALID_ARGUMENT,
                    pairs[i][1]);
    }
}

TEST(the_catalogs_own_state_is_out_of_bounds) {
    const char *folder = harness_folder(memory);
    const char *store = NULL;
    CHECK_OK(layout_store_url(memory, location_join(memory, folder, "store/"), &store));
    CHECK_OK(layout_check_outside_state(store, location_join(memory, store, "warehouse/t")));
    CHECK_OK(layout_check_outside_state(store, location_join(memory, store, "catalogs2")));
    CHECK(symlink(folder, location_join(memory, folder, "link")) == 0);
    const char *inside[] = {"", "store", "store/registry", "store//catalogs/x",
                            "link/store/catalogs/x"};
    for (size_t i = 0; i < COUNT_OF(inside); i++) {
        CHECK_FAILS(layout_check_outside_state(store, location_join(memory, folder, inside[i])),
                    INVALID_ARGUMENT, "own state");
    }
}
