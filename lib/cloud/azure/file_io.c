#include "lib/cloud/azure/file_io.h"

#define SAS_KEY "adls.sas-token"
/* For Java, with a host after it, this is an endpoint. */
#define CONNECTION_KEY "adls.connection-string"

static const char *for_host(arena *memory, const char *key, azure_place place,
                            const char *service) {
    return arena_printf(memory, "%s.%s.%s.%s", key, place.account, service, place.domain);
}

/* Java looks a property up by the host as the location spells it. */
static properties for_both_hosts(arena *memory, properties config, const char *key,
                                 azure_place place, const char *value) {
    return properties_merge(memory, config,
                            PROPERTIES(memory, {for_host(memory, key, place, "dfs"), value},
                                       {for_host(memory, key, place, "blob"), value}));
}

properties azure_site_config(arena *memory, const char *endpoint, azure_place place) {
    const char *host = arena_printf(memory, "%s.blob.%s", place.account, place.domain);
    properties config =
        PROPERTIES(memory, {"adls.account-name", place.account}, {"adls.account-host", host});
    return for_both_hosts(memory, config, CONNECTION_KEY, place, endpoint);
}

/* A connection string is the one way to give PyIceberg an endpoint with a scheme or a path. */
static const char *connection_string(arena *memory, const char *endpoint, azure_place place,
                                     const char *name, const char *secret) {
    return endpoint == NULL ? NULL
                            : arena_printf(memory, "BlobEndpoint=%s;AccountName=%s;%s=%s", endpoint,
                                           place.account, name, secret);
}

properties azure_sas_config(arena *memory, const char *endpoint, azure_place place, const char *sas,
                            int64_t expires_at_ms) {
    properties config = azure_site_config(memory, endpoint, place);
    config = for_both_hosts(memory, config, SAS_KEY, place, sas);
    config = for_both_hosts(memory, config, "adls.sas-token-expires-at-ms", place,
                            arena_printf(memory, "%" PRId64, expires_at_ms));
    const char *connection =
        connection_string(memory, endpoint, place, "SharedAccessSignature", sas);
    return properties_merge(memory, config,
                            PROPERTIES(memory, {SAS_KEY, sas}, {CONNECTION_KEY, connection}));
}

properties azure_key_config(arena *memory, const char *endpoint, azure_place place,
                            const char *key) {
    return properties_merge(
        memory, azure_site_config(memory, endpoint, place),
        PROPERTIES(
            memory, {"adls.auth.shared-key.account.name", place.account},
            {"adls.auth.shared-key.account.key", key}, {"adls.account-key", key},
            {CONNECTION_KEY, connection_string(memory, endpoint, place, "AccountKey", key)}));
}

status azure_signer_from_config(arena *memory, properties config, azure_place place,
                                azure_signer *out) {
    *out = (azure_signer){
        .endpoint = properties_get(config, for_host(memory, CONNECTION_KEY, place, "dfs")),
        .sas = properties_get(config, SAS_KEY),
    };
    REQUIRE(out->sas != NULL, INTERNAL, "the token lacks its SAS");
    return OK;
}
