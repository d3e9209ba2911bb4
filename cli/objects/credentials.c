/* `growler credentials`: what an engine would be given for an object's files. */
#include "cli/objects/objects.h"
#include "cli/usage.h"

typedef struct {
    const char *label;
    bool is_read_only;
    bool reveals;
} options;

/* A list of what is harmless, so that a new provider's keys start hidden. Whole keys, because
 * Azure's end in an account's name, which could be any word. */
static bool is_public(const char *key) {
    return text_list_has(KEYS("adls.account-host", "adls.account-name", "client.region",
                              "client.security-token-expires-at-ms", "gcs.oauth2.token-expires-at",
                              "gcs.service.host", "oss.endpoint", "s3.endpoint",
                              "s3.force-virtual-addressing", "s3.path-style-access", "s3.region",
                              "s3.remote-signing-enabled", "s3.session-token-expires-at-ms",
                              "s3.signer", "s3.signer.endpoint"),
                         key) ||
           text_starts_with(key, "adls.sas-token-expires-at-ms.");
}

static json_t *to_json(const invocation *self, const ApiStorageAccess *access) {
    bool reveals = ((const options *)self->options)->reveals;
    json_t *config = json_object();
    for (size_t i = 0; i < access->n_config; i++) {
        const char *key = access->config[i]->key;
        json_object_set_new(
            config, key,
            json_string(reveals || is_public(key) ? access->config[i]->value : "(hidden)"));
    }
    return json_pack("{ss? ss so so}", "provider",
                     text_is_empty(access->provider) ? NULL : access->provider, "prefix",
                     access->prefix, "expire_time_ms", time_to_json(access->expire_time_ms),
                     "config", config);
}

static void name_object(const invocation *self, ApiGetStorageAccessRequest *in) {
    const ApiObjectName *name = name_read_object(self, self->operands.items[0]);
    bool is_model = name->type == OBJECT_TYPE(MODEL);
    bool has_files =
        is_model || name->type == OBJECT_TYPE(TABLE) || name->type == OBJECT_TYPE(FILESET);
    if (!has_files || self->operands.count != (is_model ? 2 : 1)) {
        usage_exit(self->command, "give table:NAME, fileset:NAME, or model:NAME and a version");
    }
    in->catalog = name_catalog(self, name);
    ApiIdentifier *identifier = name_identifier(self->memory, name);
    if (is_model) {
        in->object_case = API_GET_STORAGE_ACCESS_REQUEST__OBJECT_MODEL_VERSION;
        in->model_version = PROTO_NEW(self->memory, ApiModelVersionName);
        in->model_version->model = identifier;
        in->model_version->version = self->operands.items[1];
    } else if (name->type == OBJECT_TYPE(TABLE)) {
        in->object_case = API_GET_STORAGE_ACCESS_REQUEST__OBJECT_TABLE;
        in->table = identifier;
    } else {
        in->object_case = API_GET_STORAGE_ACCESS_REQUEST__OBJECT_FILESET;
        in->fileset = identifier;
    }
}

static status vend(invocation *self) {
    const options *chosen = self->options;
    ApiGetStorageAccessRequest in = API_GET_STORAGE_ACCESS_REQUEST__INIT;
    ApiGetStorageAccessResponse *reply = NULL;
    name_object(self, &in);
    in.read_only = chosen->is_read_only;
    in.location_name = chosen->label;
    TRY(CALL(self, GetStorageAccess, &in, &reply));
    json_auto_t *all = json_array();
    bool has_credential = false;
    for (size_t i = 0; i < reply->n_access; i++) {
        json_array_append_new(all, to_json(self, reply->access[i]));
        has_credential = has_credential || !text_is_empty(reply->access[i]->provider);
    }
    if (self->wants_json) {
        print_json(TAKE(all));
    } else if (!has_credential) {
        print_line(
            "No provider vends a credential for its files, so a client needs its own access. "
            "See `credential-providers` in `growler catalog show`.");
    }
    for (size_t i = 0; has_credential && i < json_array_size(all); i++) {
        fputs(i == 0 ? "" : "\n", stdout);
        present_object(self, json_incref(json_array_get(all, i)));
    }
    return OK;
}

status command_credentials(arena *memory, int argc, char **argv) {
    static const action only[] = {{NULL, "OBJECT [VERSION]", 1, 2, NULL, vend}};
    options chosen = {0};
    const flag flags[] = {
        {"reveal", NULL, "Prints the keys and tokens, which are otherwise hidden.",
         .boolean = &chosen.reveals},
        {"read-only", NULL, "Asks only to read, even if you may write.",
         .boolean = &chosen.is_read_only},
        {"label", "LABEL", "Only this one of a fileset's or a version's locations.",
         .text = &chosen.label},
    };
    remote_command command = {
        "Gets the short-lived credentials that an engine would get for an object's files.",
        "OBJECT is table:NAME, fileset:NAME, or model:NAME with a version's number or "
        "alias.\n" NAME_NOTE "\nExamples:\n"
        "  growler credentials table:sales.orders\n"
        "  growler credentials table:main.sales.orders --read-only --reveal --json",
        .actions = {FLAG_LIST(only)},
        .flags = FLAG_LIST(flags),
        .options = &chosen,
        .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
