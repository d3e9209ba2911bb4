/* `growler whoami`, `key`, `admin` and `create-admin`: what is above every metalake. */
#include <stdio.h>

#include "cli/assignments.h"
#include "cli/commands.h"
#include "cli/definitions.h"
#include "cli/local/supervisor.h"
#include "cli/usage.h"
#include "lib/auth/api_key.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/store/layout.h"
#include "protos/growler/v1/maintenance.pb-c.h"

typedef struct {
    const char *comment;
    const char *life;
} key_options;

static json_t *key_to_json(const ApiApiKey *key) {
    return with_audit(json_pack("{ss ss ss so}", "id", key->id, "principal", key->principal,
                                "comment", key->comment, "expire_time_ms",
                                time_to_json(key->expire_time_ms)),
                      key->audit);
}

/* The name may be mistyped. The key is made by now, so no failure here may fail the command. */
static void note_stranger(invocation *self, const char *principal) {
    ApiObjectName *user =
        name_within(self->memory, OBJECT_TYPE(USER), "", (text_list){0}, principal);
    SCOPED(status_release) status found = definition_get(self, user, &(ApiDefinition *){NULL});
    if (found.reason == REASON_DEFINITION_NOT_FOUND) {
        print_note("%s is not a user of the metalake %s. Unless it is an administrator, the key "
                   "reaches nothing there until `growler user create` adds it.",
                   principal, self->metalake);
    }
}

static status create_key(invocation *self) {
    const key_options *chosen = self->options;
    ApiCreateApiKeyRequest in = API_CREATE_API_KEY_REQUEST__INIT;
    ApiCreateApiKeyResponse *out = NULL;
    in.principal = self->operands.items[0];
    in.comment = chosen->comment;
    if (chosen->life != NULL) {
        usage_check(self->command,
                    status_wrap(duration_parse(self->memory, chosen->life, &in.expire_time_ms),
                                "--expires-in"));
        in.expire_time_ms += clock_wall_ms();
    }
    TRY(GOVERN(self, CreateApiKey, &in, &out));
    REQUIRE(out->key != NULL, INTERNAL, "the reply holds no key");
    /* Alone, so that a shell can put it in a variable. */
    present_done(self,
                 with_members(key_to_json(out->key), json_pack("{ss}", "secret", out->secret)),
                 "%s", out->secret);
    note_stranger(self, in.principal);
    return OK;
}

static status list_keys(invocation *self) {
    ApiListApiKeysResponse *out = NULL;
    TRY(GOVERN(self, ListApiKeys, PROTO_NEW(self->memory, ApiListApiKeysRequest), &out));
    json_t *all = json_array();
    for (size_t i = 0; i < out->n_keys; i++) {
        json_array_append_new(all, key_to_json(out->keys[i]));
    }
    present_list(self, all, KEYS("id", "principal", "create_time_ms", "expire_time_ms", "comment"));
    return OK;
}

static status drop_key(invocation *self) {
    ApiDropApiKeyRequest in = API_DROP_API_KEY_REQUEST__INIT;
    ApiDropApiKeyResponse *out = NULL;
    in.id = self->operands.items[0];
    TRY(GOVERN(self, DropApiKey, &in, &out));
    present_done(self, json_pack("{ss}", "id", in.id), "Dropped the key %s.", in.id);
    return OK;
}

static status show_caller(invocation *self) {
    ApiGetCallerResponse *out = NULL;
    TRY(GOVERN(self, GetCaller, PROTO_NEW(self->memory, ApiGetCallerRequest), &out));
    present_object(self, json_pack("{ss so sb}", "principal", out->principal, "groups",
                                   json_from_texts(PROTO_TEXTS(out, groups)), "is_administrator",
                                   out->is_administrator));
    return OK;
}

status command_whoami(arena *memory, int argc, char **argv) {
    static const action only[] = {{NULL, "", 0, 0, NULL, show_caller}};
    remote_command command = {"Shows who Growler takes you for, by your key, token or certificate.",
                              "Examples:\n"
                              "  growler whoami",
                              .actions = {FLAG_LIST(only)}};
    return remote_run(memory, &command, argc, argv);
}

status command_key(arena *memory, int argc, char **argv) {
    static const action actions[] = {
        {"create", "PRINCIPAL", 1, 1, "Prints a new key, which cannot be shown again.", create_key},
        {"list", "", 0, 0, "Lists your keys or, for an administrator, all.", list_keys},
        {"drop", "ID", 1, 1, "Ends a key, and the tokens that were made from it.", drop_key},
    };
    key_options chosen = {0};
    const action_flag flags[] = {
        {"create", {"comment", "TEXT", "What it is for.", .text = &chosen.comment}},
        {"create", {"expires-in", "AGE", "Such as 90d. By default, never.", .text = &chosen.life}},
    };
    remote_command command = {
        "Manages API keys.",
        "A key is a bearer token, and an Iceberg client's `credential`.\n\nExamples:\n"
        "  growler user create etl\n"
        "  growler key create etl --expires-in 90d\n"
        "  growler key list",
        .actions = {FLAG_LIST(actions)}, .options = &chosen, .action_flags = FLAG_LIST(flags)};
    return remote_run(memory, &command, argc, argv);
}

static status update_administrators(invocation *self, text_list add, text_list remove) {
    ApiUpdateAdministratorsRequest in = API_UPDATE_ADMINISTRATORS_REQUEST__INIT;
    ApiUpdateAdministratorsResponse *out = NULL;
    PROTO_SET_TEXTS(&in, add, add);
    PROTO_SET_TEXTS(&in, remove, remove);
    TRY(GOVERN(self, UpdateAdministrators, &in, &out));
    json_t *all = json_array();
    for (size_t i = 0; i < out->n_administrators; i++) {
        json_array_append_new(all, json_pack("{ss}", "principal", out->administrators[i]));
    }
    present_list(self, all, KEYS("principal"));
    return OK;
}

static status promote(invocation *self) {
    return update_administrators(self, self->operands, (text_list){0});
}

static status demote(invocation *self) {
    return update_administrators(self, (text_list){0}, self->operands);
}

status command_admin(arena *memory, int argc, char **argv) {
    static const action actions[] = {
        {"list", "", 0, 0, "Lists them, as the other two also do.", promote},
        {"add", "PRINCIPAL...", 1, SIZE_MAX, "Lets them do everything, in every metalake.",
         promote},
        {"remove", "PRINCIPAL...", 1, SIZE_MAX, "Undoes that.", demote},
    };
    remote_command command = {"Manages administrators.",
                              "`growler create-admin` makes the first.\n\nExamples:\n"
                              "  growler admin add ana\n"
                              "  growler admin remove ana",
                              .actions = {FLAG_LIST(actions)}};
    return remote_run(memory, &command, argc, argv);
}

static status read_initial_key(arena *memory, const char *path, api_key_claim *out) {
    const char *key = NULL;
    TRY(assignment_read_file(memory, path, &key));
    SCOPED(status_release) status parsed = api_key_parse(memory, text_trim(memory, key), out);
    REQUIRE(!failed(parsed) && !out->is_token, INVALID_ARGUMENT,
            "%s must hold `growler_key_` and 64 random hex digits, as `openssl rand -hex 32` gives",
            path);
    return OK;
}

status command_create_admin(arena *memory, int argc, char **argv) {
    log_set_service("create-admin");
    const char *store = DEFAULT_STORE;
    const char *key_file = NULL;
    const flag flags[] = {
        {"store", "DIR|URL", "As for `growler up`.", .text = &store},
        {"initial-key-file", "FILE",
         "Uses this API key, and prints none. Does nothing if there is an administrator.",
         .text = &key_file},
    };
    const flags_command command = {
        "growler create-admin",
        "Makes a principal an administrator, and prints a new API key for it. It needs the store,\n"
        "and no running Growler. From then on the store is served only with --auth.\n\n"
        "Examples:\n"
        "  growler create-admin root --store ./lake",
        FLAG_LIST(flags), "NAME"};
    text_list operands = flags_parse_or_exit(memory, &command, argc, argv);
    if (operands.count != 1) {
        usage_exit(command.name, "give one name, such as `admin`");
    }
    ApiCreateAdministratorRequest in = API_CREATE_ADMINISTRATOR_REQUEST__INIT;
    api_key_claim given = {0};
    if (key_file != NULL) {
        TRY(status_wrap(read_initial_key(memory, key_file, &given), "--initial-key-file"));
        in.initial_key_verifier = proto_bytes(SLICE_OF(given.derived));
    }
    supervisor_settings settings = {.exposed.authenticates = true};
    TRY(status_wrap(layout_store_url(memory, store, &settings.store_url), "--store"));
    SCOPED(supervisor_free) supervisor *services = NULL;
    supervisor_ports ports;
    TRY(supervisor_new(settings, &services));
    TRY(supervisor_start(services, &ports));
    SCOPED(rpc_channel_free)
    rpc_channel *channel =
        rpc_channel_new(exposure_reached_at(memory, NULL, ports.grpc), supervisor_token(services));
    rpc_channel_warn_of_doubt(channel);
    ApiCreateAdministratorResponse *out = NULL;
    in.principal = operands.items[0];
    TRY(REMOTE_CALL((&(invocation){memory, .channel = channel}), maintenance, CreateAdministrator,
                    &in, &out));
    if (key_file == NULL) {
        print_note("%s is an administrator of %s.", in.principal, settings.store_url);
        puts(out->secret);
    } else if (out->unchanged) {
        puts("The store has an administrator, so nothing was changed.");
    } else {
        printf("Made the first administrator. Its API key has the id %s.\n", given.id);
    }
    return OK;
}
