#include "lib/vending/settings.h"

#include <stdlib.h>

#include "lib/vending/envelope.h"
#include "lib/vending/s3_settings.h"

#define PROVIDERS_KEY "credential-providers"
#define CACHE_RATIO_KEY "credential-cache-expire-ratio"
#define CACHE_SIZE_KEY "credential-cache-max-size"

/* The vendor's requests allow a value 2047 bytes, which a secret must fit once it is sealed. */
enum { VALUE_BYTES_MAX = 2047, SECRET_BYTES_MAX = 1024 };

static const storage_system *const systems[] = {&s3_system};

static const provider_kind provider_kinds[] = {
    {"s3-token", &s3_system, S3_ROLE_KEY, "client.refresh-credentials-endpoint", false},
};

static const char *const general_keys[] = {PROVIDERS_KEY, CACHE_RATIO_KEY, CACHE_SIZE_KEY};

static const char *const secret_words[] = {"password", "secret", "sas-token"};
static const char *const secret_endings[] = {"token", "credential", "account-key", "account.key"};

static const setting *find_setting(const storage_system *system, const char *key) {
    for (size_t i = 0; i < system->setting_count; i++) {
        if (text_equal(system->settings[i].key, key)) {
            return &system->settings[i];
        }
    }
    return NULL;
}

const storage_system *settings_system_for_key(const char *key) {
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        if (find_setting(systems[i], key) != NULL) {
            return systems[i];
        }
    }
    return NULL;
}

const storage_system *settings_system_for_scheme(const char *scheme) {
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        if (text_equal(systems[i]->scheme, scheme)) {
            return systems[i];
        }
    }
    return NULL;
}

unsigned settings_flags(const char *key) {
    const storage_system *system = settings_system_for_key(key);
    if (system != NULL) {
        return find_setting(system, key)->flags;
    }
    bool secret = false;
    for (size_t i = 0; i < COUNT_OF(secret_words); i++) {
        secret = secret || strcasestr(key, secret_words[i]) != NULL;
    }
    size_t length = strlen(key);
    for (size_t i = 0; i < COUNT_OF(secret_endings); i++) {
        size_t start = length - MIN(length, strlen(secret_endings[i]));
        secret = secret || text_equal_ignoring_case(key + start, secret_endings[i]);
    }
    return secret ? SETTING_SECRET : 0;
}

const char *settings_get(arena *memory, properties catalog, const char *key) {
    const char *value = properties_get(catalog, key);
    value = value == NULL ? NULL : text_trim(memory, value);
    return text_is_empty(value) ? NULL : value;
}

properties settings_for_vendor(arena *memory, properties catalog) {
    property *kept = NULL;
    size_t count = 0;
    for (size_t i = 0; i < catalog.count; i++) {
        bool wanted = settings_system_for_key(catalog.items[i].key) != NULL;
        for (size_t j = 0; j < COUNT_OF(general_keys); j++) {
            wanted = wanted || text_equal(catalog.items[i].key, general_keys[j]);
        }
        if (wanted) {
            ARENA_PUSH(memory, kept, count, catalog.items[i]);
        }
    }
    return (properties){kept, count};
}

static status check_lengths(properties known) {
    for (size_t i = 0; i < known.count; i++) {
        property each = known.items[i];
        bool clear = (settings_flags(each.key) & SETTING_SECRET) && !envelope_is_sealed(each.value);
        size_t limit = clear ? SECRET_BYTES_MAX : VALUE_BYTES_MAX;
        REQUIRE(strlen(each.value) <= limit, LIMIT_EXCEEDED,
                "Invalid property `%s`: it is longer than the limit of %zu bytes", each.key, limit);
    }
    return OK;
}

static status add_provider(arena *memory, const char *name, vending_settings *out) {
    for (size_t i = 0; i < out->provider_count; i++) {
        if (text_equal_ignoring_case(name, out->providers[i]->name)) {
            return OK;
        }
    }
    text_list names = {0};
    for (size_t i = 0; i < COUNT_OF(provider_kinds); i++) {
        if (text_equal_ignoring_case(name, provider_kinds[i].name)) {
            ARENA_PUSH(memory, out->providers, out->provider_count, &provider_kinds[i]);
            return OK;
        }
        ARENA_PUSH(memory, names.items, names.count, provider_kinds[i].name);
    }
    return FAIL(INVALID_ARGUMENT,
                "Invalid property `" PROVIDERS_KEY "`: `%s` is not one of: %s, none", name,
                text_join(memory, names, ", "));
}

static status read_providers(arena *memory, properties catalog, vending_settings *out) {
    const char *typed = settings_get(memory, catalog, PROVIDERS_KEY);
    text_list names = text_split(memory, typed == NULL ? "" : typed, ',');
    for (size_t i = 0; i < names.count; i++) {
        const char *name = text_trim(memory, names.items[i]);
        if (text_equal_ignoring_case(name, "none")) {
            out->vending_is_off = true;
        } else if (name[0] != '\0') {
            TRY(add_provider(memory, name, out));
        }
    }
    REQUIRE(!out->vending_is_off || out->provider_count == 0, INVALID_ARGUMENT,
            "Invalid property `" PROVIDERS_KEY "`: `none` cannot be listed with a provider");
    for (size_t i = 0; i < out->provider_count; i++) {
        const provider_kind *kind = out->providers[i];
        REQUIRE(settings_get(memory, catalog, kind->required_key) != NULL, INVALID_ARGUMENT,
                "The credential provider `%s` needs the property `%s`", kind->name,
                kind->required_key);
    }
    return OK;
}

static status read_cache(arena *memory, properties catalog, vending_settings *out) {
    const char *ratio = settings_get(memory, catalog, CACHE_RATIO_KEY);
    if (ratio != NULL) {
        char *end = NULL;
        out->cache_expire_ratio = strtod(ratio, &end);
        REQUIRE(*end == '\0' && out->cache_expire_ratio >= 0 && out->cache_expire_ratio < 1,
                INVALID_ARGUMENT,
                "Invalid property `" CACHE_RATIO_KEY "`: `%s` is not a number from 0 to below 1",
                ratio);
    }
    const char *size = settings_get(memory, catalog, CACHE_SIZE_KEY);
    if (size != NULL) {
        int64_t count = 0;
        REQUIRE(text_to_int64(size, &count) && count >= 0, INVALID_ARGUMENT,
                "Invalid property `" CACHE_SIZE_KEY "`: `%s` is not a whole number, 0 or more",
                size);
        out->cache_size_max = (size_t)count;
    }
    return OK;
}

status settings_read(arena *memory, properties catalog, vending_settings *out) {
    *out = (vending_settings){.cache_expire_ratio = 0.15, .cache_size_max = 10000};
    TRY(check_lengths(settings_for_vendor(memory, catalog)));
    TRY(read_providers(memory, catalog, out));
    TRY(read_cache(memory, catalog, out));
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        TRY(systems[i]->check(memory, catalog));
    }
    return OK;
}

status settings_parse_scope(arena *memory, const char *url, location *out) {
    TRY(location_parse(memory, url, out));
    const char *special = strpbrk(url, "*?$'\"\\");
    REQUIRE(special == NULL, INVALID_ARGUMENT,
            "Invalid location `%s`: a credential cannot be limited to a location with `%c` in it",
            url, *special);
    return OK;
}

static status find_provider(const vending_settings *settings, const char *scheme, const char *url,
                            const provider_kind **out) {
    for (size_t i = 0; i < settings->provider_count; i++) {
        if (text_equal(settings->providers[i]->system->scheme, scheme)) {
            *out = settings->providers[i];
            return OK;
        }
    }
    return FAIL(CREDENTIALS_UNAVAILABLE,
                "No credential provider of this catalog serves `%s`. Add one for `%s` to its "
                "property `" PROVIDERS_KEY "`, or set `" PROVIDERS_KEY
                "=none` if clients bring their own credentials",
                url, scheme);
}

status settings_select(arena *memory, const vending_settings *settings, text_list locations,
                       const provider_kind **out) {
    *out = NULL;
    for (size_t i = 0; i < locations.count && !settings->vending_is_off; i++) {
        const char *url = locations.items[i];
        location place;
        TRY(location_parse(memory, url, &place));
        if (text_equal(place.scheme, "file")) {
            continue;
        }
        if (*out == NULL) {
            TRY(find_provider(settings, place.scheme, url, out));
        }
        REQUIRE(text_equal((*out)->system->scheme, place.scheme), INVALID_ARGUMENT,
                "Invalid location `%s`: one credential cannot cover both `%s` and `%s`", url,
                (*out)->system->scheme, place.scheme);
        TRY(settings_parse_scope(memory, url, &place));
    }
    return OK;
}
