#include "lib/vending/settings.h"

#include <ctype.h>
#include <stdlib.h>

enum { ACCOUNT_NAME_BYTES_MAX = 64 };

static const char *const secret_words[] = {"password",          "secret",      "sas-token",
                                           "sas.token",         "account-key", "account.key",
                                           "connection-string", "private.key"};
static const char *const secret_endings[] = {"token", "credential"};

static bool looks_secret(const char *key) {
    bool secret = false;
    for (size_t i = 0; i < COUNT_OF(secret_words); i++) {
        secret = secret || strcasestr(key, secret_words[i]) != NULL;
    }
    size_t length = strlen(key);
    for (size_t i = 0; i < COUNT_OF(secret_endings); i++) {
        size_t start = length - MIN(length, strlen(secret_endings[i]));
        secret = secret || text_equal_ignoring_case(key + start, secret_endings[i]);
    }
    return secret;
}

/* Of the longest beginning that could be an account's name. */
static size_t account_name_length(const char *text) {
    size_t length = 0;
    while (length < ACCOUNT_NAME_BYTES_MAX &&
           (isalnum((uint8_t)text[length]) || text[length] == '_' || text[length] == '-')) {
        length++;
    }
    return length;
}

property_role settings_role(arena *memory, const char *key) {
    property_role role = {"", key, system_for_key(key), 0};
    size_t length = account_name_length(key);
    if (role.system == NULL && length > 0 && key[length] == '.') {
        role.system = system_for_key(key + length + 1);
        if (role.system != NULL) {
            role.account = arena_printf(memory, "%.*s", (int)length, key);
            role.key = key + length + 1;
        }
    }
    if (role.system != NULL) {
        role.flags = system_setting(role.system, role.key)->flags;
    } else if (looks_secret(key)) {
        role.flags = SETTING_SECRET;
    }
    return role;
}

const char *settings_nearest_key(arena *memory, const char *key) {
    static const char *const general[] = {"warehouse", "credential-providers", "allowed-locations"};
    text_list known = {0};
    for (size_t i = 0; i < COUNT_OF(general); i++) {
        ARENA_PUSH(memory, known.items, known.count, general[i]);
    }
    for (size_t i = 0; system_at(i) != NULL; i++) {
        for (size_t j = 0; j < system_at(i)->setting_count; j++) {
            ARENA_PUSH(memory, known.items, known.count, system_at(i)->settings[j].key);
        }
    }
    bool is_known = text_list_has(known, key) || settings_role(memory, key).system != NULL;
    return is_known ? NULL : text_nearest(key, known);
}

const char *settings_provider_label(arena *memory, listed_provider listed) {
    return listed.account[0] == '\0'
               ? listed.kind->name
               : arena_printf(memory, "%s:%s", listed.kind->name, listed.account);
}

static status add_provider(arena *memory, const char *item, vending_settings *out) {
    text_list parts = text_split(memory, item, ':');
    const char *name = text_trim(memory, parts.items[0]);
    listed_provider listed = {provider_kind_named(name),
                              parts.count == 1 ? "" : text_trim(memory, parts.items[1])};
    REQUIRE(listed.kind != NULL, INVALID_ARGUMENT, "`%s` is not one of: %s, none", name,
            text_join(memory, provider_kind_names(memory), ", "));
    size_t length = account_name_length(listed.account);
    REQUIRE(parts.count == 1 || (parts.count == 2 && length > 0 && listed.account[length] == '\0'),
            INVALID_ARGUMENT,
            "in `%s`, the name after the colon must be up to %d letters, digits, `_` and `-`", item,
            ACCOUNT_NAME_BYTES_MAX);
    for (size_t i = 0; i < out->provider_count; i++) {
        if (out->providers[i].kind == listed.kind &&
            text_equal(out->providers[i].account, listed.account)) {
            return OK;
        }
    }
    ARENA_PUSH(memory, out->providers, out->provider_count, listed);
    return OK;
}

static status read_providers(arena *memory, properties catalog, vending_settings *out) {
    const char *typed = settings_get(memory, catalog, PROVIDERS_KEY);
    text_list items = text_split_list(memory, typed == NULL ? "" : typed);
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        if (text_equal_ignoring_case(item, "none")) {
            out->vending_is_off = true;
        } else {
            TRY(add_provider(memory, item, out));
        }
    }
    REQUIRE(!out->vending_is_off || out->provider_count == 0, INVALID_ARGUMENT,
            "`none` cannot be listed with a provider");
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
    TRY(status_wrap(read_providers(memory, catalog, out), "Invalid property `" PROVIDERS_KEY "`"));
    return read_cache(memory, catalog, out);
}

status settings_parse_scope(arena *memory, const char *url, location *out) {
    TRY(location_parse(memory, url, out));
    const char *special = strpbrk(url, "*?$'\"\\");
    REQUIRE(special == NULL, INVALID_ARGUMENT,
            "Invalid location `%s`: a credential cannot be limited to a location with `%c` in it",
            url, *special);
    return OK;
}
