#include "lib/store/layout.h"

#include <errno.h>
#include <stdlib.h>

/* Resolves the part of an absolute path that exists, and keeps the rest. */
static const char *real_path(arena *memory, const char *path) {
    char *existing = arena_text(memory, path);
    for (char *cut = existing + strlen(existing); cut > existing; cut = strrchr(existing, '/')) {
        *cut = '\0';
        char *real = realpath(existing, NULL);
        if (real != NULL) {
            arena_defer(memory, free, real);
            return arena_printf(memory, "%s%s", text_equal(real, "/") ? "" : real,
                                path + (cut - existing));
        }
    }
    return path;
}

status layout_resolve(arena *memory, const char *url, location *out) {
    TRY(location_parse(memory, url, out));
    if (text_equal(out->scheme, "file")) {
        out->path = real_path(memory, out->path);
    }
    /* MinIO reads `//` as `/`. */
    for (const char *twice; (twice = strstr(out->path, "//")) != NULL;) {
        out->path = arena_printf(memory, "%.*s%s", (int)(twice - out->path), out->path, twice + 1);
    }
    return OK;
}

status layout_check_folder(const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    location place;
    TRY(location_parse(&scratch, url, &place));
    REQUIRE(strstr(place.path, "//") == NULL, INVALID_ARGUMENT,
            "Invalid location `%s`: it holds `//`, which some servers read as `/`", url);
    const char *special = strpbrk(url, "#?");
    REQUIRE(special == NULL, INVALID_ARGUMENT,
            "%s cannot hold tables: engines end a path at its `%c`, and would write every file to "
            "the one that is named before it",
            url, *special);
    return OK;
}

status layout_store_url(arena *memory, const char *typed, const char **out) {
    REQUIRE(!text_is_empty(typed), INVALID_ARGUMENT, "the store's location is empty");
    REQUIRE(text_is_valid(slice_of_text(typed)), INVALID_ARGUMENT,
            "the store's location is not UTF-8: %s", typed);
    if (typed[0] != '/' && strstr(typed, ":/") == NULL) {
        char *here = realpath(".", NULL);
        REQUIRE(here != NULL, MISCONFIGURED, "cannot find the current folder: %s", strerror(errno));
        typed = location_join(memory, arena_defer(memory, free, here), typed);
    }
    location place;
    TRY(layout_resolve(memory, typed[0] == '/' ? real_path(memory, typed) : typed, &place));
    *out = location_format(memory, place);
    return layout_check_folder(*out);
}

const char *layout_registry(arena *memory, const char *store_url) {
    return location_join(memory, store_url, "registry");
}

const char *layout_catalogs(arena *memory, const char *store_url) {
    return location_join(memory, store_url, "catalogs");
}

const char *layout_root(arena *memory, const char *store_url, uuid catalog) {
    return arena_printf(memory, "%s/%s/root", layout_catalogs(memory, store_url),
                        uuid_format(catalog).text);
}

const char *layout_segments(arena *memory, const char *root_url) {
    return arena_printf(memory, "%.*s/segments", (int)(strrchr(root_url, '/') - root_url),
                        root_url);
}

const char *layout_backup_inventory(arena *memory, const char *store_url) {
    return location_join(memory, store_url, "backup-inventory");
}

const char *layout_scratch(arena *memory, const char *store_url) {
    return location_join(memory, store_url, "scratch");
}

const char *layout_warehouse(arena *memory, const char *store_url, uuid catalog) {
    return arena_printf(memory, "%s/%s", location_join(memory, store_url, "warehouse"),
                        uuid_format(catalog).text);
}

status layout_find_warehouse(const char *store_url, const char *url, warehouse_part *out) {
    SCOPED(arena_release) arena scratch = {0};
    location wanted;
    location all;
    TRY(layout_resolve(&scratch, url, &wanted));
    TRY(layout_resolve(&scratch, location_join(&scratch, store_url, "warehouse"), &all));
    *out = (warehouse_part){.holds_one = location_contains(wanted, all)};
    if (!out->holds_one && location_contains(all, wanted)) {
        text_list below = text_split(&scratch, wanted.path + strlen(all.path) + 1, '/');
        bool is_default = uuid_parse(below.items[0], &out->catalog);
        out->holds_one = is_default && below.count == 1;
        out->is_within_one = is_default && below.count > 1;
    }
    return OK;
}

status layout_check_outside_state(const char *store_url, const char *url) {
    SCOPED(arena_release) arena scratch = {0};
    location wanted;
    TRY(layout_resolve(&scratch, url, &wanted));
    const char *reserved[] = {
        layout_registry(&scratch, store_url), layout_catalogs(&scratch, store_url),
        layout_scratch(&scratch, store_url), layout_backup_inventory(&scratch, store_url)};
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        location state;
        TRY(layout_resolve(&scratch, reserved[i], &state));
        REQUIRE(!location_overlaps(state, wanted), INVALID_ARGUMENT,
                "Invalid location `%s`: it overlaps the catalog's own state at %s", url,
                reserved[i]);
    }
    return OK;
}
