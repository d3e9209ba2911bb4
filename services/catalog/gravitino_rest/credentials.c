/* Credentials are made under Iceberg's FileIO names. Gravitino's clients have others. */
#include <fnmatch.h>

#include "services/catalog/gravitino_rest/handlers.h"
#include "services/catalog/gravitino_rest/objects.h"

static const struct {
    const char *provider;
    const char *pattern;
    const char *name;
} names[] = {
    {"s3-*", "s3.access-key-id", "s3-access-key-id"},
    {"s3-*", "s3.secret-access-key", "s3-secret-access-key"},
    {"s3-*", "s3.session-token", "s3-session-token"},
    {"aws-irsa", "s3.access-key-id", "access-key-id"},
    {"aws-irsa", "s3.secret-access-key", "secret-access-key"},
    {"aws-irsa", "s3.session-token", "session-token"},
    {"gcs-token", "gcs.oauth2.token", "token"},
    {"adls-token", "adls.account-name", "azure-storage-account-name"},
    {"adls-token", "adls.sas-token.*", "adls-sas-token"},
    {"azure-account-key", "adls.auth.shared-key.account.name", "azure-storage-account-name"},
    {"azure-account-key", "adls.auth.shared-key.account.key", "azure-storage-account-key"},
    {"oss-*", "client.access-key-id", "oss-access-key-id"},
    {"oss-*", "client.access-key-secret", "oss-secret-access-key"},
    {"oss-*", "client.security-token", "oss-security-token"},
    {"webhook", "*", NULL}, /* Its own names. */
};

static json_t *credential_info(const vended_credential *credential) {
    json_t *info = json_object();
    for (size_t row = 0; row < COUNT_OF(names); row++) {
        for (size_t i = 0; i < credential->config.count; i++) {
            property each = credential->config.items[i];
            if (fnmatch(names[row].provider, credential->type, 0) == 0 &&
                fnmatch(names[row].pattern, each.key, 0) == 0) {
                json_object_set_new(info, names[row].name == NULL ? each.key : names[row].name,
                                    json_string(each.value));
            }
        }
    }
    return info;
}

static status vend(const gravitino *self, ApiGetStorageAccessRequest *in) {
    const char *location_name = http_server_header(self->request, "Current-Location-Name");
    in->catalog = self->catalog;
    in->location_name = location_name == NULL ? "" : location_name;
    storage_access_list found;
    TRY(object_access(self->core, in, &found));
    json_t *all = json_array();
    reply_with(self, "credentials", all);
    for (size_t i = 0; i < found.count; i++) {
        const vended_credential *credential = &found.items[i].credential;
        if (credential->type == NULL) {
            continue;
        }
        json_t *info = json_hold(self->memory, credential_info(credential));
        /* Remote signing has no key to show. */
        if (json_object_size(info) > 0) {
            json_array_append_new(all,
                                  json_pack("{ss sI sO ss}", "credentialType", credential->type,
                                            "expireTimeInMs", (json_int_t)credential->expires_at_ms,
                                            "credentialInfo", info, "prefix", credential->prefix));
        }
    }
    return OK;
}

#define VEND(self, KIND, field, value)                                        \
    vend(self,                                                                \
         &(ApiGetStorageAccessRequest){                                       \
             PROTOBUF_C_MESSAGE_INIT(&ApiGetStorageAccessRequest_descriptor), \
             .object_case = API_GET_STORAGE_ACCESS_REQUEST__OBJECT_##KIND, .field = (value)})

status gravitino_table_credentials(gravitino *self) {
    return VEND(self, TABLE, table, self->name);
}

status gravitino_fileset_credentials(gravitino *self) {
    return VEND(self, FILESET, fileset, self->name);
}

status gravitino_version_credentials(gravitino *self) {
    return VEND(self, MODEL_VERSION, model_version, version_name(self));
}

status gravitino_object_credentials(gravitino *self) {
    ApiObjectName *name = NULL;
    TRY(path_object(self, &name));
    self->catalog = arena_printf(self->memory, "%s.%s", self->metalake, name->catalog);
    if (name->type == API_OBJECT_TYPE__OBJECT_TYPE_CATALOG && !text_is_empty(name->catalog)) {
        /* A credential is always for one object's files. */
        reply_with(self, "credentials", json_array());
        return catalog_get(self->core, self->catalog, &(ApiCatalog *){NULL});
    }
    bool is_fileset = name->type == API_OBJECT_TYPE__OBJECT_TYPE_FILESET;
    REQUIRE(is_fileset || name->type == API_OBJECT_TYPE__OBJECT_TYPE_TABLE, INVALID_ARGUMENT,
            "Under `objects/`, a `catalog`, a `fileset` or a `table` has credentials, not a `%s`",
            self->object_type);
    self->name->name = name->path[--name->n_path];
    PROTO_SET_TEXTS(self->name, namespace_, PROTO_TEXTS(name, path));
    return is_fileset ? gravitino_fileset_credentials(self) : gravitino_table_credentials(self);
}
