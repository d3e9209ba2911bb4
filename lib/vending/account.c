#include "lib/vending/account.h"

#include "lib/vending/envelope.h"

#define LOCATIONS_KEY "locations"

/* The vendor's requests allow a value 2047 bytes, which a secret must fit once it is sealed. */
enum { VALUE_BYTES_MAX = 2047, SECRET_BYTES_MAX = 1024 };

const char *account_key(arena *memory, const cloud_account *account, const char *key) {
    return account->name[0] == '\0' ? key : arena_printf(memory, "%s.%s", account->name, key);
}

static bool may_serve(listed_provider listed, const storage_system *system) {
    return listed.kind == &webhook_kind || system_of_provider(listed.kind) == system;
}

/* With `system` and the account's name and catalog given. */
static void fill_settings(arena *memory, properties catalog, const vending_settings *all,
                          const storage_system *system, cloud_account *account) {
    text_list providers = {0};
    for (size_t i = 0; i < all->provider_count; i++) {
        listed_provider listed = all->providers[i];
        if (text_equal(listed.account, account->name) && may_serve(listed, system)) {
            ARENA_PUSH(memory, providers.items, providers.count, listed.kind->name);
        }
    }
    size_t count = system == NULL ? 0 : system->setting_count;
    property *pairs = ARENA_ARRAY(memory, property, count + 3);
    for (size_t i = 0; i < count; i++) {
        const char *key = system->settings[i].key;
        pairs[i] = (property){key, properties_get(catalog, account_key(memory, account, key))};
    }
    pairs[count++] =
        (property){PROVIDERS_KEY, all->vending_is_off ? "none" : text_join(memory, providers, ",")};
    pairs[count++] = (property){CACHE_RATIO_KEY, properties_get(catalog, CACHE_RATIO_KEY)};
    pairs[count++] = (property){CACHE_SIZE_KEY, properties_get(catalog, CACHE_SIZE_KEY)};
    account->settings = properties_without_nulls(memory, properties_from(memory, pairs, count));
}

status account_named(arena *memory, const char *catalog_uuid, properties catalog, const char *name,
                     const storage_system *system, cloud_account *out) {
    vending_settings all;
    TRY(settings_read(memory, catalog, &all));
    *out = (cloud_account){.catalog_uuid = catalog_uuid, .name = name};
    fill_settings(memory, catalog, &all, system, out);
    return OK;
}

/* Sets `longest` to the length of the account's longest prefix that holds `place`, or to 0. */
static status match_prefixes(arena *memory, properties catalog, const char *name, location place,
                             size_t *longest) {
    const char *key = account_key(memory, &(cloud_account){.name = name}, LOCATIONS_KEY);
    const char *typed = settings_get(memory, catalog, key);
    REQUIRE(typed != NULL, INVALID_ARGUMENT,
            "The account `%s` needs the property `%s`: the prefixes that it serves, with commas "
            "between",
            name, key);
    text_list items = text_split_list(memory, typed);
    *longest = 0;
    for (size_t i = 0; i < items.count; i++) {
        location prefix;
        TRY(status_wrap(location_parse(memory, items.items[i], &prefix), "Invalid property `%s`",
                        key));
        if (location_contains(prefix, place)) {
            *longest = MAX(*longest, strlen(prefix.path) + 1);
        }
    }
    return OK;
}

status account_refuse_rivals(arena *memory, location place, listed_provider first,
                             listed_provider second) {
    return FAIL(CREDENTIALS_UNAVAILABLE,
                "Both `%s` and `%s` serve `%s`. Remove one from the catalog's `" PROVIDERS_KEY
                "`, or give it a name and `" LOCATIONS_KEY "` of its own",
                settings_provider_label(memory, first), settings_provider_label(memory, second),
                location_format(memory, place));
}

status account_for_location(arena *memory, const char *catalog_uuid, properties catalog,
                            location place, cloud_account *out) {
    vending_settings all;
    TRY(settings_read(memory, catalog, &all));
    const storage_system *system = system_for_scheme(place.scheme);
    listed_provider best = {NULL, ""};
    listed_provider rival = {NULL, ""};
    size_t best_length = 0;
    for (size_t i = 0; i < all.provider_count; i++) {
        listed_provider listed = all.providers[i];
        size_t length = 0;
        if (listed.account[0] != '\0' && may_serve(listed, system)) {
            TRY(match_prefixes(memory, catalog, listed.account, place, &length));
        }
        if (length > best_length) {
            best = listed;
            best_length = length;
            rival.kind = NULL;
        } else if (length > 0 && length == best_length &&
                   !text_equal(listed.account, best.account)) {
            rival = listed;
        }
    }
    if (rival.kind != NULL) {
        return account_refuse_rivals(memory, place, best, rival);
    }
    *out = (cloud_account){.catalog_uuid = catalog_uuid, .name = best.account};
    fill_settings(memory, catalog, &all, system, out);
    return OK;
}

static status check_lengths(arena *memory, const cloud_account *account) {
    for (size_t i = 0; i < account->settings.count; i++) {
        property each = account->settings.items[i];
        bool clear = (settings_role(memory, each.key).flags & SETTING_SECRET) &&
                     !envelope_is_sealed(each.value);
        size_t limit = clear ? SECRET_BYTES_MAX : VALUE_BYTES_MAX;
        REQUIRE(strlen(each.value) <= limit, LIMIT_EXCEEDED,
                "Invalid property `%s`: it is longer than the limit of %zu bytes", each.key, limit);
    }
    return OK;
}

static status check_account(arena *memory, properties catalog, const vending_settings *all,
                            const char *name) {
    cloud_account account = {.name = name};
    for (size_t i = 0; system_at(i) != NULL; i++) {
        fill_settings(memory, catalog, all, system_at(i), &account);
        TRY(check_lengths(memory, &account));
        TRY(system_at(i)->check(memory, account.settings));
    }
    return OK;
}

static status check_provider(arena *memory, properties catalog, const vending_settings *all,
                             listed_provider listed) {
    const cloud_account account = {.name = listed.account};
    const char *const *required = listed.kind->required_keys;
    for (size_t i = 0; i < COUNT_OF(listed.kind->required_keys) && required[i] != NULL; i++) {
        const char *key = account_key(memory, &account, required[i]);
        REQUIRE(settings_get(memory, catalog, key) != NULL, INVALID_ARGUMENT,
                "The credential provider `%s` needs the property `%s`",
                settings_provider_label(memory, listed), key);
    }
    if (listed.account[0] == '\0') {
        return OK;
    }
    TRY(match_prefixes(memory, catalog, listed.account, (location){"", "", ""}, &(size_t){0}));
    return status_wrap(check_account(memory, catalog, all, listed.account), "Among `%s.*`",
                       listed.account);
}

status vending_check_properties(properties catalog) {
    SCOPED(arena_release) arena scratch = {0};
    vending_settings all;
    TRY(settings_read(&scratch, catalog, &all));
    for (size_t i = 0; i < all.provider_count; i++) {
        TRY(check_provider(&scratch, catalog, &all, all.providers[i]));
    }
    return check_account(&scratch, catalog, &all, "");
}
