#include "services/compactor/debris.h"

#include "tests/unit/harness.h"

DEFINE_SCOPED(debris, debris_free)

TEST(what_a_crash_left_goes_at_the_second_sighting_and_nothing_else_does) {
    const struct {
        const char *path;
        bool goes;
    } files[] = {
        {"scratch/0a1b2c3d-0000-4000-8000-000000000000", true},
        {"scratch/notes.txt", false},
        {"scratch/table/0a1b2c3d-0000-4000-8000-000000000000", false},
        {"catalogs/one/.growler-staging-1", true},
        {"catalogs/one/segments/.growler-staging-2", true},
        {"catalogs/one/.growler-staging", false},
        {"catalogs/one/root", false},
        {"catalogs/one/segments/any", false},
        {"warehouse/scratch/data", false},
        {"registry", false},
    };
    const char *store = harness_folder(memory);
    store_access access = {.call = &CALL_WITHIN_MS(60000)};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        CHECK_OK(store_ensure_file(&access, location_join(memory, store, files[i].path),
                                   slice_of_text("bytes")));
    }
    SCOPED(debris_free) debris *leftovers = debris_new(NULL, store);
    for (int sighting = 1; sighting <= 2; sighting++) {
        CHECK_OK(debris_clear(leftovers, access.call));
        for (size_t i = 0; i < COUNT_OF(files); i++) {
            bool exists = false;
            CHECK_OK(store_exists(&access, location_join(memory, store, files[i].path), &exists));
            CHECK(exists == (sighting == 1 || !files[i].goes));
        }
    }
}
