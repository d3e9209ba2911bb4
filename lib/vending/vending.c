#include "lib/vending/vending.h"

#include "lib/vending/cloud.h"
#include "lib/vending/settings.h"

status vending_check_properties(properties catalog) {
    SCOPED(arena_release) arena scratch = {0};
    vending_settings settings;
    return settings_read(&scratch, catalog, &settings);
}

properties vending_public_properties(arena *memory, properties catalog) {
    property *shown = ARENA_ARRAY(memory, property, catalog.count);
    size_t count = 0;
    for (size_t i = 0; i < catalog.count; i++) {
        if (!(settings_flags(catalog.items[i].key) & (SETTING_SECRET | SETTING_HIDDEN))) {
            shown[count++] = catalog.items[i];
        }
    }
    return (properties){shown, count};
}

static status check_sealed(arena *memory, const char *catalog_uuid, properties previous,
                           properties next, property secret) {
    const char *before = properties_get(previous, secret.key);
    if (before == NULL || !text_equal(before, secret.value)) {
        sealing_key_id key;
        slice box;
        return envelope_parse(memory, secret.value, &key, &box);
    }
    envelope_binding was;
    envelope_binding wanted;
    TRY(envelope_bind(catalog_uuid, previous, secret.key, &was));
    TRY(envelope_bind(catalog_uuid, next, secret.key, &wanted));
    REQUIRE(slice_equal(SLICE_OF(was), SLICE_OF(wanted)), INVALID_ARGUMENT,
            "it is bound to the endpoints, region and role that it was given with; send it again "
            "with a change to any of them");
    return OK;
}

status vending_seal_properties(cloud_client *cloud, const call *caller, arena *memory,
                               const char *catalog_uuid, properties previous, properties next,
                               properties *out) {
    property *items = ARENA_ARRAY(memory, property, next.count);
    sealing_public_key key;
    bool has_key = false;
    for (size_t i = 0; i < next.count; i++) {
        property each = items[i] = next.items[i];
        if (!(settings_flags(each.key) & SETTING_SECRET)) {
            continue;
        }
        if (envelope_is_sealed(each.value)) {
            TRY(status_wrap(check_sealed(memory, catalog_uuid, previous, next, each),
                            "Invalid property `%s`", each.key));
            continue;
        }
        const char *trimmed = settings_get(memory, next, each.key);
        if (trimmed == NULL) {
            continue;
        }
        envelope_binding binding;
        TRY(envelope_bind(catalog_uuid, next, each.key, &binding));
        if (!has_key) {
            TRY(status_wrap(cloud_sealing_key(cloud, caller, &key), "cannot seal `%s`", each.key));
            has_key = true;
        }
        /* A cloud key has no spaces, but somebody's password may end in one. */
        const char *secret = settings_system_for_key(each.key) != NULL ? trimmed : each.value;
        TRY(envelope_seal(memory, &key, &binding, secret, &items[i].value));
    }
    *out = (properties){items, next.count};
    return OK;
}

status vending_get_credential(cloud_client *cloud, const call *caller, arena *memory,
                              const vending_scope *scope, vended_credential *out) {
    *out = (vended_credential){0};
    vending_settings settings;
    TRY(settings_read(memory, scope->catalog_properties, &settings));
    const provider_kind *kind = NULL;
    TRY(settings_select(memory, &settings, scope->locations, &kind));
    if (kind == NULL) {
        return OK;
    }
    status vended = cloud_vend(cloud, caller, memory, scope, out);
    out->refresh_key = kind->refresh_key;
    bool no_vendor =
        vended.reason == REASON_SERVICE_UNAVAILABLE || vended.reason == REASON_MISCONFIGURED;
    return no_vendor ? status_as(REASON_CREDENTIALS_UNAVAILABLE, vended) : vended;
}

properties vending_client_config(arena *memory, properties catalog, const char *url) {
    location place;
    SCOPED(status_release) status parsed = location_parse(memory, url, &place);
    const storage_system *system = failed(parsed) ? NULL : settings_system_for_scheme(place.scheme);
    return system == NULL ? (properties){0} : system->client_config(memory, catalog);
}
