/* The secrets among a catalog's properties. */
#include "lib/vending/cloud.h"

properties vending_public_properties(arena *memory, properties catalog) {
    property *shown = ARENA_ARRAY(memory, property, catalog.count);
    size_t count = 0;
    for (size_t i = 0; i < catalog.count; i++) {
        if (!(settings_role(memory, catalog.items[i].key).flags &
              (SETTING_SECRET | SETTING_HIDDEN))) {
            shown[count++] = catalog.items[i];
        }
    }
    return (properties){shown, count};
}

static status bind_property(arena *memory, const char *catalog_uuid, properties catalog,
                            const char *key, envelope_binding *out) {
    property_role role = settings_role(memory, key);
    cloud_account account;
    TRY(account_named(memory, catalog_uuid, catalog, role.account, role.system, &account));
    return envelope_bind(&account, role.key, out);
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
    TRY(bind_property(memory, catalog_uuid, previous, secret.key, &was));
    TRY(bind_property(memory, catalog_uuid, next, secret.key, &wanted));
    REQUIRE(slice_equal(SLICE_OF(was), SLICE_OF(wanted)), INVALID_ARGUMENT,
            "it is bound to the endpoints, region and role that it was given with, and to "
            "whether a provider hands it out; send it again with a change to any of these");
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
        property_role role = settings_role(memory, each.key);
        if (!(role.flags & SETTING_SECRET)) {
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
        TRY(bind_property(memory, catalog_uuid, next, each.key, &binding));
        if (!has_key) {
            TRY(status_wrap(cloud_sealing_key(cloud, caller, &key), "cannot seal `%s`", each.key));
            has_key = true;
        }
        /* A cloud key has no spaces, but somebody's password may end in one. */
        const char *secret = role.system != NULL ? trimmed : each.value;
        TRY(envelope_seal(memory, &key, &binding, secret, &items[i].value));
    }
    *out = (properties){items, next.count};
    return OK;
}

status vending_reseal_properties(cloud_client *cloud, const call *caller, arena *memory,
                                 properties catalog, properties *out) {
    property *items = ARENA_ARRAY(memory, property, catalog.count);
    for (size_t i = 0; i < catalog.count; i++) {
        items[i] = catalog.items[i];
        if ((settings_role(memory, items[i].key).flags & SETTING_SECRET) &&
            envelope_is_sealed(items[i].value)) {
            TRY(status_wrap(cloud_reseal(cloud, caller, memory, items[i].value, &items[i].value),
                            "cannot reseal `%s`", items[i].key));
        }
    }
    *out = (properties){items, catalog.count};
    return OK;
}
