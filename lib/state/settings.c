#include "lib/state/settings.h"

#include <strings.h>

#include "lib/iceberg/table.h"

typedef struct {
    const char *key;
    size_t offset;
    int64_t fallback;
    const char *words[2]; /* The values 0 and 1 by name. Without them it is a number. */
    int64_t least;
    int64_t most;
} setting;

#define SETTING(name, field) .key = (name), .offset = offsetof(catalog_settings, field)
#define FLAG .words = {"false", "true"}

static const setting known[] = {
    {SETTING("fileio.catalog.max.append.count", append_count_max), .fallback = 10000,
     .most = INT32_MAX},
    {SETTING("fileio.catalog.max.append.size", append_size_max), .fallback = 16777216, .least = 1,
     .most = INT64_MAX},
    {SETTING("fileio.catalog.committed.retention.ms", request_retention_ms), .fallback = 21600000,
     .most = INT64_MAX},
    {SETTING("fileio.catalog.throttle.retry.min-wait-ms", throttle_wait_min_ms), .fallback = 200,
     .most = INT32_MAX},
    {SETTING("fileio.catalog.inline", inline_metadata), FLAG},
    {SETTING("fileio.catalog.inline.manifests", inline_manifests), FLAG},
    {SETTING("fileio.catalog.inline.strict", inline_strict), FLAG},
    {SETTING("fileio.catalog.inline.max.update.size", inline_update_size_max), .fallback = 4190208,
     .most = 64 * MIB},
    {SETTING("fileio.catalog.inline.tm.codec", inline_codec),
     .words = {[CODEC_STRUCTURAL] = "structural", [CODEC_GZIP] = "gzip"}},
    {SETTING("growler.root.max-bytes", root_bytes_max), .least = 1024, .most = INT64_MAX},
    {SETTING("growler.derived-files", derived_files),
     .words = {[DERIVE_IN_BACKGROUND] = "background", [DERIVE_ON_LOAD] = "on-load"}},
    {SETTING("growler.read.max-staleness-ms", read_staleness_max_ms), .most = INT32_MAX},
    {SETTING("growler.undrop.retention-ms", undrop_retention_ms), .fallback = 604800000,
     .most = INT64_MAX},
};

static const char *const reserved_prefixes[] = {"fileio.catalog.", "growler."};

static status parse(const setting *which, const char *text, int64_t *out) {
    if (which->words[0] == NULL) {
        int64_t number = 0;
        REQUIRE(text_to_int64(text, &number) && number >= which->least && number <= which->most,
                INVALID_ARGUMENT,
                "`%s` must be a whole number from %" PRId64 " to %" PRId64 ", not `%s`", which->key,
                which->least, which->most, text);
        *out = number;
        return OK;
    }
    SCOPED(arena_release) arena scratch = {0};
    for (size_t i = 0; i < COUNT_OF(which->words); i++) {
        if (text_equal_ignoring_case(text_trim(&scratch, text), which->words[i])) {
            *out = (int64_t)i;
            return OK;
        }
    }
    return FAIL(INVALID_ARGUMENT, "`%s` must be `%s` or `%s`, not `%s`", which->key,
                which->words[0], which->words[1], text);
}

catalog_settings settings_from(properties all) {
    catalog_settings settings = {0};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        int64_t *value = (int64_t *)((char *)&settings + known[i].offset);
        *value = known[i].fallback;
        const char *text = properties_get(all, known[i].key);
        if (text != NULL) {
            status_release(parse(&known[i], text, value));
        }
    }
    return settings;
}

static bool is_reserved(const char *key) {
    for (size_t i = 0; i < COUNT_OF(reserved_prefixes); i++) {
        if (strncasecmp(key, reserved_prefixes[i], strlen(reserved_prefixes[i])) == 0) {
            return true;
        }
    }
    return false;
}

static status check_property(property given) {
    const char *keys[COUNT_OF(known)];
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (text_equal(known[i].key, given.key)) {
            return parse(&known[i], given.value, &(int64_t){0});
        }
        keys[i] = known[i].key;
    }
    SCOPED(arena_release) arena scratch = {0};
    const char *nearest = text_nearest(given.key, (text_list){keys, COUNT_OF(keys)});
    /* A slip within the prefix is a misspelt setting too. */
    REQUIRE(nearest == NULL, INVALID_ARGUMENT, "`%s` is not a setting; did you mean `%s`?",
            given.key, nearest);
    REQUIRE(!is_reserved(text_trim(&scratch, given.key)), INVALID_ARGUMENT,
            "`%s` is not a setting; the settings are: %s", given.key,
            text_join(&scratch, (text_list){keys, COUNT_OF(keys)}, ", "));
    return OK;
}

status settings_check(properties all) {
    for (size_t i = 0; i < all.count; i++) {
        TRY(check_property(all.items[i]));
    }
    catalog_settings settings = settings_from(all);
    REQUIRE(settings.inline_metadata || !settings.inline_manifests, INVALID_ARGUMENT,
            "`fileio.catalog.inline.manifests` needs `fileio.catalog.inline` to be true");
    return OK;
}
