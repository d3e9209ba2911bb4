#include "lib/vending/system.h"

#include "lib/vending/systems/azure.h"
#include "lib/vending/systems/gcs.h"
#include "lib/vending/systems/hdfs.h"
#include "lib/vending/systems/oss.h"
#include "lib/vending/systems/s3.h"

static const storage_system *const systems[] = {
    &s3_system, &azure_system, &oss_system, &gcs_system, &hdfs_system,
};

const provider_kind webhook_kind = {.name = "webhook"};

const storage_system *system_at(size_t i) {
    return i < COUNT_OF(systems) ? systems[i] : NULL;
}

const storage_system *system_for_scheme(const char *scheme) {
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        if (text_equal(systems[i]->scheme, scheme)) {
            return systems[i];
        }
    }
    return NULL;
}

const known_setting *system_setting(const storage_system *system, const char *key) {
    for (size_t i = 0; i < system->setting_count; i++) {
        if (text_equal(system->settings[i].key, key)) {
            return &system->settings[i];
        }
    }
    return NULL;
}

const storage_system *system_for_key(const char *key) {
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        if (system_setting(systems[i], key) != NULL) {
            return systems[i];
        }
    }
    return NULL;
}

const storage_system *system_of_provider(const provider_kind *kind) {
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        for (size_t j = 0; j < systems[i]->provider_count; j++) {
            if (&systems[i]->providers[j] == kind) {
                return systems[i];
            }
        }
    }
    return NULL;
}

const provider_kind *provider_kind_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        for (size_t j = 0; j < systems[i]->provider_count; j++) {
            if (text_equal_ignoring_case(systems[i]->providers[j].name, name)) {
                return &systems[i]->providers[j];
            }
        }
    }
    return text_equal_ignoring_case(webhook_kind.name, name) ? &webhook_kind : NULL;
}

text_list provider_kind_names(arena *memory) {
    text_list names = {0};
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        for (size_t j = 0; j < systems[i]->provider_count; j++) {
            ARENA_PUSH(memory, names.items, names.count, systems[i]->providers[j].name);
        }
    }
    ARENA_PUSH(memory, names.items, names.count, webhook_kind.name);
    return names;
}

bool scheme_takes_credentials(const char *scheme) {
    const storage_system *system = system_for_scheme(scheme);
    return system == NULL ? !text_equal(scheme, "file") : system->provider_count > 0;
}

const char *settings_get(arena *memory, properties settings, const char *key) {
    const char *value = properties_get(settings, key);
    value = value == NULL ? NULL : text_trim(memory, value);
    return text_is_empty(value) ? NULL : value;
}
