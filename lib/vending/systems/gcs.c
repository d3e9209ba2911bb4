#include "lib/vending/systems/gcs.h"

#include <ctype.h>

#include "lib/cloud/google/gcs_request.h"

static const known_setting known[] = {
    {GCS_KEY_FILE_KEY, 0},
    {GCS_IMPERSONATE_KEY, 0},
};

static bool is_address(const char *text) {
    for (const char *at = text; *at != '\0'; at++) {
        if (!isalnum((uint8_t)*at) && strchr("@.-_", *at) == NULL) {
            return false;
        }
    }
    const char *sign = strchr(text, '@');
    return sign != NULL && sign > text && sign[1] != '\0' && sign == strrchr(text, '@');
}

static status check(arena *memory, properties settings) {
    const char *file = settings_get(memory, settings, GCS_KEY_FILE_KEY);
    /* The message leaves the value out, as it may be the key. */
    REQUIRE(file == NULL || (strchr(file, '{') == NULL && !text_has_control(file)),
            INVALID_ARGUMENT,
            "Invalid property `" GCS_KEY_FILE_KEY "`: it must be the path of a file in the "
            "vendor's --secrets-dir, not the file's contents");
    const char *account = settings_get(memory, settings, GCS_IMPERSONATE_KEY);
    REQUIRE(account == NULL || is_address(account), INVALID_ARGUMENT,
            "Invalid property `" GCS_IMPERSONATE_KEY "`: it must be a service account's address, "
            "such as lake@project.iam.gserviceaccount.com");
    return OK;
}

static status check_scope(arena *memory, UNUSED properties settings, text_list locations) {
    for (size_t i = 0; i < locations.count; i++) {
        location place;
        TRY(location_parse(memory, locations.items[i], &place));
        TRY(gcs_check_bucket(place.authority));
    }
    return OK;
}

/* Only the vendor knows the endpoint, so it comes with the token. */
static properties client_config(UNUSED arena *memory, UNUSED properties settings,
                                UNUSED location place) {
    return (properties){0};
}

static const provider_kind providers[] = {
    {"gcs-token", .check_scope = check_scope},
};

const storage_system gcs_system = {
    .scheme = "gs",
    .settings = known,
    .setting_count = COUNT_OF(known),
    .providers = providers,
    .provider_count = COUNT_OF(providers),
    .refresh_key = "gcs.oauth2.refresh-credentials-endpoint",
    .check = check,
    .client_config = client_config,
};
