#include "lib/vending/vending.h"

/* The bound in vendor.options. */
enum { SCOPE_LOCATIONS_MAX = 8 };

/* Locations of one account and one scheme. */
typedef struct {
    account_scope scope;
    const char *scheme;
    vending_settings settings;
    bool is_checked_by_vendor; /* So the providers need not be asked here whether they can cover it.
                                */
} group;

/* Leaves `out->scheme` NULL for a location that takes no credential. */
static status group_of(arena *memory, const vending_scope *whole, const char *url, group *out) {
    *out = (group){.scope = {.principal = whole->principal, .may_write = whole->may_write}};
    location place;
    TRY(location_parse(memory, url, &place));
    if (!scheme_takes_credentials(place.scheme)) {
        return OK;
    }
    TRY(account_for_location(memory, whole->catalog_uuid, whole->catalog_properties, place,
                             &out->scope.account));
    TRY(settings_read(memory, out->scope.account.settings, &out->settings));
    out->scheme = out->settings.vending_is_off ? NULL : place.scheme;
    return OK;
}

static bool is_claimed(const group *locations) {
    return locations->scheme != NULL && locations->settings.provider_count > 0;
}

/* Changes nothing if it fails. */
static status join(arena *memory, group *joined, const group *single, const char *url) {
    text_list locations = joined->scope.locations;
    const char *first = locations.count == 0 ? url : locations.items[0];
    REQUIRE(text_equal(joined->scheme, single->scheme) &&
                text_equal(joined->scope.account.name, single->scope.account.name),
            INVALID_ARGUMENT,
            "Invalid location `%s`: one credential cannot cover both it and `%s`, which is of "
            "another storage system or account",
            url, first);
    REQUIRE(locations.count < SCOPE_LOCATIONS_MAX, LIMIT_EXCEEDED,
            "one credential covers at most %d locations", SCOPE_LOCATIONS_MAX);
    TRY(settings_parse_scope(memory, url, &(location){0}));
    ARENA_PUSH(memory, locations.items, locations.count, url);
    for (size_t i = 0; !joined->is_checked_by_vendor && i < joined->settings.provider_count; i++) {
        const provider_kind *kind = joined->settings.providers[i].kind;
        if (kind->check_scope != NULL) {
            TRY(kind->check_scope(memory, joined->scope.account.settings, locations));
        }
    }
    joined->scope.locations = locations;
    return OK;
}

/* `first_wanting` is the first location that takes a credential, whether or not it is claimed. */
static status one_group(arena *memory, const vending_scope *scope, bool is_checked_by_vendor,
                        group *out, const char **first_wanting) {
    group *singles = ARENA_ARRAY(memory, group, scope->locations.count);
    *out = (group){0};
    *first_wanting = NULL;
    for (size_t i = 0; i < scope->locations.count; i++) {
        TRY(group_of(memory, scope, scope->locations.items[i], &singles[i]));
        if (singles[i].scheme != NULL && *first_wanting == NULL) {
            *first_wanting = scope->locations.items[i];
        }
        if (is_claimed(&singles[i]) && !is_claimed(out)) {
            *out = singles[i];
        }
    }
    out->is_checked_by_vendor = is_checked_by_vendor;
    for (size_t i = 0; is_claimed(out) && i < scope->locations.count; i++) {
        if (singles[i].scheme != NULL) {
            TRY(join(memory, out, &singles[i], scope->locations.items[i]));
        }
    }
    return OK;
}

status vending_check_scope(properties catalog, text_list locations) {
    SCOPED(arena_release) arena scratch = {0};
    vending_scope scope = {.catalog_properties = catalog, .locations = locations};
    SCOPED(status_release)
    status grouped = one_group(&scratch, &scope, false, &(group){0}, &(const char *){NULL});
    /* Rival accounts are no fault of the location's, and fail when a credential is asked for. */
    return grouped.reason == REASON_CREDENTIALS_UNAVAILABLE ? OK : TAKE(grouped);
}

static status vend(vending_source source, const call *caller, arena *memory, const group *locations,
                   vended_credential *out) {
    status vended = source.vend(source.context, caller, memory, &locations->scope, out);
    if (vended.reason == REASON_SERVICE_UNAVAILABLE || vended.reason == REASON_MISCONFIGURED) {
        return status_as(REASON_CREDENTIALS_UNAVAILABLE, vended);
    }
    TRY(vended);
    const storage_system *system = system_for_scheme(locations->scheme);
    out->refresh_key = system == NULL || out->expires_at_ms == 0 ? NULL : system->refresh_key;
    return OK;
}

status vending_get_credential(vending_source source, const call *caller, arena *memory,
                              const vending_scope *scope, vended_credential *out) {
    *out = (vended_credential){0};
    group all;
    const char *wanting = NULL;
    TRY(one_group(memory, scope, true, &all, &wanting));
    TRY(is_claimed(&all) ? vend(source, caller, memory, &all, out) : OK);
    REQUIRE(out->type != NULL || wanting == NULL, CREDENTIALS_UNAVAILABLE,
            "No credential provider of this catalog serves `%s`. Add one for `%.*s` to its "
            "property `" PROVIDERS_KEY "`, or set `" PROVIDERS_KEY
            "=none` if clients bring their own credentials",
            wanting, (int)strcspn(wanting, ":"), wanting);
    return OK;
}

status vending_get_credentials(vending_source source, const call *caller, arena *memory,
                               const vending_scope *scope, vended_credentials *out) {
    group *groups = NULL;
    size_t count = 0;
    for (size_t i = 0; i < scope->locations.count; i++) {
        const char *url = scope->locations.items[i];
        group single;
        TRY(group_of(memory, scope, url, &single));
        bool placed = !is_claimed(&single);
        for (size_t j = 0; j < count && !placed; j++) {
            SCOPED(status_release) status joined = join(memory, &groups[j], &single, url);
            placed = !failed(joined);
        }
        if (!placed) {
            TRY(join(memory, &single, &single, url));
            ARENA_PUSH(memory, groups, count, single);
        }
    }
    *out = (vended_credentials){0};
    for (size_t i = 0; i < count; i++) {
        vended_credential made = {0};
        TRY(vend(source, caller, memory, &groups[i], &made));
        if (made.type != NULL) {
            ARENA_PUSH(memory, out->items, out->count, made);
        }
    }
    return OK;
}

properties vending_client_config(arena *memory, properties catalog, const char *url) {
    location place;
    cloud_account account;
    SCOPED(status_release) status found = location_parse(memory, url, &place);
    const storage_system *system = failed(found) ? NULL : system_for_scheme(place.scheme);
    if (system == NULL) {
        return (properties){0};
    }
    found = account_for_location(memory, NULL, catalog, place, &account);
    return failed(found) ? (properties){0} : system->client_config(memory, account.settings, place);
}

json_t *vending_audit_fields(const vending_scope *scope, const vended_credential *credential) {
    return json_pack("{ss ss so ss sI}", "provider", credential->type, "catalog_uuid",
                     scope->catalog_uuid, "locations", json_from_texts(scope->locations), "access",
                     scope->may_write ? "read-write" : "read", "expires_at_ms",
                     (json_int_t)credential->expires_at_ms);
}
