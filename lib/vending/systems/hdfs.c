#include "lib/vending/systems/hdfs.h"

#define IMPERSONATION_KEY "authentication.impersonation-enable"

static const known_setting known[] = {
    {HDFS_RESOURCES_KEY, 0}, {HDFS_AUTHENTICATION_KEY, 0}, {HDFS_PRINCIPAL_KEY, 0},
    {HDFS_KEYTAB_KEY, 0},    {IMPERSONATION_KEY, 0},
};

static status check(arena *memory, properties settings) {
    const char *type = settings_get(memory, settings, HDFS_AUTHENTICATION_KEY);
    REQUIRE(type == NULL || text_equal_ignoring_case(type, "simple") ||
                text_equal_ignoring_case(type, "kerberos"),
            INVALID_ARGUMENT,
            "Invalid property `" HDFS_AUTHENTICATION_KEY "`: `%s` is neither simple nor kerberos",
            type);
    const char *keytab = settings_get(memory, settings, HDFS_KEYTAB_KEY);
    REQUIRE(keytab == NULL || strstr(keytab, "://") == NULL ||
                strcasestr(keytab, "file:") == keytab,
            INVALID_ARGUMENT,
            "Invalid property `" HDFS_KEYTAB_KEY
            "`: a keytab is never fetched, so it must be a file in the vendor's --secrets-dir");
    const char *impersonation = settings_get(memory, settings, IMPERSONATION_KEY);
    bool impersonates = false;
    REQUIRE(impersonation == NULL || (text_to_bool(impersonation, &impersonates) && !impersonates),
            INVALID_ARGUMENT,
            "Invalid property `" IMPERSONATION_KEY "`: only false is supported, as Growler reaches "
            "HDFS as its own principal and clients reach it as theirs");
    return OK;
}

static properties client_config(UNUSED arena *memory, UNUSED properties settings,
                                UNUSED location place) {
    return (properties){0};
}

const storage_system hdfs_system = {
    .scheme = "hdfs",
    .settings = known,
    .setting_count = COUNT_OF(known),
    .check = check,
    .client_config = client_config,
};
