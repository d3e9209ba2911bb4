#include "cli/remote.h"

#include <arpa/inet.h>

#include <stdio.h>
#include <stdlib.h>

#include "cli/assignments.h"
#include "cli/usage.h"
#include "lib/service/exposure.h"

#define TOKEN_VARIABLE "GROWLER_TOKEN"

status remote_call(const invocation *self, const ProtobufCServiceDescriptor *service,
                   const char *method, const ProtobufCMessage *in, void **out) {
    SCOPED(status_release)
    status result = rpc_call_typed(self->channel, &CALL_WITHIN_MS(REMOTE_CALL_MS), service, method,
                                   in, self->memory, out);
    if (!failed(result) || !text_starts_with(result.message, RPC_DOUBT)) {
        return TAKE(result);
    }
    bool only_reads = text_starts_with(method, "Get") || text_starts_with(method, "List") ||
                      text_starts_with(method, "Find");
    return only_reads
               ? (status){result.reason, status_message("%s", result.message + strlen(RPC_DOUBT))}
               : status_as(REASON_COMMIT_STATE_UNKNOWN, TAKE(result));
}

status remote_unless_gone(status result) {
    if (reason_code(result.reason) != CODE_NOT_FOUND || result.reason == REASON_FILE_NOT_FOUND) {
        return result;
    }
    status_release(result);
    return OK;
}

text_list remote_operands_from(const invocation *self, size_t first) {
    return (text_list){self->operands.items + first, self->operands.count - first};
}

status remote_read_properties(const invocation *self, text_list words, properties *out) {
    usage_check(self->command, assignments_check(self->memory, words));
    return assignments_read(self->memory, words, out);
}

bool remote_is_this_machine(const char *host) {
    struct in_addr ip;
    return text_equal_ignoring_case(host, "localhost") || text_equal(host, "[::1]") ||
           (inet_pton(AF_INET, host, &ip) == 1 && ntohl(ip.s_addr) >> 24 == IN_LOOPBACKNET);
}

int64_t remote_port_of(const invocation *self, const char *flag_name, const char *address) {
    const char *colon = strrchr(address, ':');
    int64_t port = 0;
    if (colon == NULL || colon == address || strchr(address, '/') != NULL ||
        !text_to_int64(colon + 1, &port) || port < 1 || port > UINT16_MAX) {
        usage_exit(self->command, "%s must be HOST:PORT, not `%s`", flag_name, address);
    }
    if (!self->may_leave_machine && !remote_is_this_machine(arena_printf(
                                        self->memory, "%.*s", (int)(colon - address), address))) {
        usage_exit(self->command,
                   "%s `%s` is another machine, which would get your token in plain text: give "
                   "--tls-ca, or --plaintext in a mesh",
                   flag_name, address);
    }
    return port;
}

static action_list all_actions(arena *memory, const remote_command *command) {
    action *all = NULL;
    size_t count = 0;
    for (size_t list = 0; list < COUNT_OF(command->actions); list++) {
        for (size_t i = 0; i < command->actions[list].count; i++) {
            ARENA_PUSH(memory, all, count, command->actions[list].items[i]);
        }
    }
    ASSERT(count > 0);
    return (action_list){all, count};
}

static const char *summary(arena *memory, const remote_command *command, action_list actions) {
    if (actions.items[0].name == NULL) {
        return arena_printf(memory, "%s\n\n%s", command->summary, command->notes);
    }
    const char **uses = ARENA_ARRAY(memory, const char *, actions.count);
    size_t width = 0;
    for (size_t i = 0; i < actions.count; i++) {
        uses[i] = arena_printf(memory, "%s %s", actions.items[i].name, actions.items[i].operands);
        width = MAX(width, strlen(uses[i]));
    }
    SCOPED(buffer_release) buffer text = {0};
    buffer_printf(&text, "%s\n\nCommands:\n", command->summary);
    for (size_t i = 0; i < actions.count; i++) {
        buffer_printf(&text, "  %-*s  %s\n", (int)width, uses[i], actions.items[i].summary);
    }
    buffer_printf(&text, "\n%s", command->notes);
    return arena_text_from(memory, buffer_slice(&text));
}

static const action *take_operands(invocation *self, const action *chosen, text_list operands) {
    if (operands.count < chosen->operands_min || operands.count > chosen->operands_max) {
        usage_exit(self->command, "`%s` takes %s",
                   chosen->name == NULL ? self->command : chosen->name,
                   chosen->operands_max == 0 ? "no arguments" : chosen->operands);
    }
    self->operands = operands;
    return chosen;
}

static const action *find_action(invocation *self, action_list actions, text_list words) {
    if (actions.items[0].name == NULL) {
        return take_operands(self, &actions.items[0], words);
    }
    text_list names = {0};
    for (size_t i = 0; i < actions.count; i++) {
        const action *row = &actions.items[i];
        if (words.count > 0 && text_equal(row->name, words.items[0])) {
            return take_operands(self, row, (text_list){words.items + 1, words.count - 1});
        }
        ARENA_PUSH(self->memory, names.items, names.count, row->name);
    }
    const char *all = text_join(self->memory, names, ", ");
    if (words.count == 0) {
        usage_exit(self->command, "expected one of: %s", all);
    }
    if (text_nearest(words.items[0], names) == NULL) {
        usage_exit(self->command, "unknown command `%s`; there are: %s", words.items[0], all);
    }
    usage_exit_unknown(self->command, words.items[0], names);
}

/* completion.c reads which actions a flag is for off this help. */
static flag_list describe_action_flags(arena *memory, action_flag_list all) {
    flag *flags = ARENA_ARRAY(memory, flag, all.count);
    for (size_t i = 0; i < all.count; i++) {
        flags[i] = all.items[i].flag;
        flags[i].help =
            arena_printf(memory, "With `%s`: %s",
                         text_join(memory, text_split(memory, all.items[i].actions, ' '), "` or `"),
                         flags[i].help);
    }
    return (flag_list){flags, all.count};
}

static bool was_typed(char **argv, const char *name) {
    for (char **word = argv; *word != NULL && !text_equal(*word, "--"); word++) {
        if (text_starts_with(*word, name) && strcspn(*word, "=") == strlen(name)) {
            return true;
        }
    }
    return false;
}

/* To ignore one would let its user believe that it took effect. */
static void refuse_stray_flags(const invocation *self, action_flag_list all, const action *chosen,
                               char **argv) {
    arena *memory = self->memory;
    for (size_t i = 0; i < all.count; i++) {
        text_list actions = text_split(memory, all.items[i].actions, ' ');
        const char *name = TEXT_CONCAT(memory, "--", all.items[i].flag.name);
        if (was_typed(argv, name) && !text_list_has(actions, chosen->name)) {
            usage_exit(self->command, "%s goes with `%s`, not with `%s`", name,
                       text_join(memory, actions, "` or `"), chosen->name);
        }
    }
}

const char *remote_take_catalog(invocation *self, const char *typed) {
    const char *dot = strchr(typed, '.');
    const char *name = dot == NULL ? typed : dot + 1;
    if (dot != NULL) {
        const char *metalake = arena_printf(self->memory, "%.*s", (int)(dot - typed), typed);
        if (self->metalake_was_typed && !text_equal(metalake, self->metalake)) {
            usage_exit(self->command, "the catalog %s is not in the metalake %s", typed,
                       self->metalake);
        }
        self->metalake = metalake;
    }
    /* The API reads an empty name as the default, which an unset shell variable must not hit. */
    if (text_is_empty(self->metalake) || text_is_empty(name)) {
        usage_exit(self->command, "the name of the catalog or of its metalake is empty");
    }
    return name;
}

static void settle_catalog(invocation *self, char **argv) {
    self->metalake_was_typed = was_typed(argv, "--metalake");
    self->catalog_was_typed = was_typed(argv, "--catalog");
    /* Commands that take no catalog would stay in another metalake than those that do. */
    if (!self->catalog_was_typed && strchr(self->catalog, '.') != NULL) {
        usage_exit(self->command,
                   "the setting `catalog` is %s, and takes a name alone: give its metalake in the "
                   "setting `metalake`",
                   self->catalog);
    }
    self->catalog = remote_take_catalog(self, self->catalog);
}

/* The message begins with the kind: "Role does not exist". */
static const char *definition_advice(arena *memory, const char *message) {
    text_list kinds = OUTPUT_CELLS("user", "group", "role", "tag", "policy");
    const char *first = arena_printf(memory, "%.*s", (int)strcspn(message, " "), message);
    for (size_t i = 0; i < kinds.count; i++) {
        if (text_equal_ignoring_case(first, kinds.items[i])) {
            return arena_printf(memory,
                                "See `growler %s list`, or make it with `growler %s create`.",
                                kinds.items[i], kinds.items[i]);
        }
    }
    return NULL;
}

/* What to do about a failure, or NULL if its message says enough. */
static const char *advice(const invocation *self, status result) {
    if (!failed(result) || strstr(result.message, "`growler ") != NULL) {
        return NULL;
    }
    switch (result.reason) {
    case REASON_SERVICE_UNAVAILABLE:
        return strstr(result.message,
                      TEXT_CONCAT(self->memory, "cannot reach ", self->address, ":")) == NULL
                   ? NULL
                   : "Start Growler with `growler up`, or give its gRPC address in --address or "
                     "$GROWLER_ADDRESS.\nIf it serves TLS, give --tls-ca too.";
    case REASON_UNAUTHENTICATED:
        return "Put an API key or a token in $" TOKEN_VARIABLE ", or name its file with "
               "--token-file.\nAn administrator makes a key with `growler key create`.";
    case REASON_PERMISSION_DENIED:
        return "`growler whoami` says who you are. The object's owner can grant a privilege "
               "with `growler grant allow`,\nor hand it over with `growler object set-owner`.";
    case REASON_COMMIT_STATE_UNKNOWN:
        return "See whether the change was made before you repeat it.";
    case REASON_METALAKE_NOT_FOUND:
        return "See `growler metalake list`. One is hidden from a caller who is not its user.";
    case REASON_CATALOG_NOT_FOUND:
        return "See `growler catalog list`. One is hidden from a caller without USE_CATALOG.\n"
               "In a name, a nested namespace is a:b, not a.b.";
    case REASON_TABLE_NOT_FOUND:
        return "See `growler table list`, or `growler undrop list` if it was dropped.";
    case REASON_VIEW_NOT_FOUND:
        return "See `growler view list`.";
    case REASON_FILESET_NOT_FOUND:
        return "See `growler fileset list`.";
    case REASON_MODEL_NOT_FOUND:
        return "See `growler model list`.";
    case REASON_MODEL_VERSION_NOT_FOUND:
        return "See `growler model-version list`.";
    case REASON_COLUMN_NOT_FOUND:
        return "See `growler table schema`.";
    case REASON_API_KEY_NOT_FOUND:
        return "See `growler key list`.";
    case REASON_DEFINITION_NOT_FOUND:
        return definition_advice(self->memory, result.message);
    case REASON_NOTHING_TO_REMOVE:
        return "It may be inherited: see `growler grant list OBJECT`, `growler object show` or "
               "`growler user show`.";
    case REASON_NAMESPACE_NOT_FOUND:
        return "See `growler namespace list`, or make it with `growler namespace create`.";
    default:
        return NULL;
    }
}

static status authorize(const invocation *self, const char *token_file, char **argv) {
    const char *token = getenv(TOKEN_VARIABLE);
    /* A script that brings its own token must not get the rights of a key in the settings. */
    TRY(token_file == NULL || (!text_is_empty(token) && !was_typed(argv, "--token-file"))
            ? OK
            : status_wrap(assignment_read_file(self->memory, token_file, &token), "--token-file"));
    if (!text_is_empty(token)) {
        rpc_channel_authorize(
            self->channel, arena_printf(self->memory, "Bearer %s", text_trim(self->memory, token)));
    }
    return OK;
}

/* The API would not decode it. It is named by its position, since it may be a secret. */
static void refuse_invalid_text(const invocation *self, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (!text_is_valid(slice_of_text(argv[i]))) {
            usage_exit(self->command, "argument %d is not UTF-8 text", i);
        }
    }
}

status remote_run(arena *memory, const remote_command *command, int argc, char **argv) {
    invocation self = {memory,           arena_printf(memory, "growler %s", argv[0]),
                       "127.0.0.1:8091", "default",
                       DEFAULT_CATALOG,  .options = command->options};
    const char *token_file = NULL;
    exposure tls = {0};
    const flag common[] = {
        {"address", "HOST:PORT", "The catalog's gRPC address.", .text = &self.address},
        {"metalake", "NAME", "The metalake to work in.", .text = &self.metalake},
        {"token-file", "FILE", "An API key or a token. By default, $" TOKEN_VARIABLE ".",
         .text = &token_file},
        {"json", NULL, "Prints JSON, for scripts.", .boolean = &self.wants_json},
        {"plaintext", NULL, "Reaches another machine without TLS, as in a mesh.",
         .boolean = &self.may_leave_machine},
    };
    action_list actions = all_actions(memory, command);
    flag_list flags =
        flags_join(memory, describe_action_flags(memory, command->action_flags), command->flags);
    const flag catalog = {"catalog", "NAME", "The catalog to work in, unless a name gives its own.",
                          .text = &self.catalog};
    flags = flags_join(memory, flags, (flag_list){&catalog, command->takes_catalog});
    flags = flags_join(memory, flags, (flag_list)FLAG_LIST(common));
    const flags_command described = {self.command, summary(memory, command, actions),
                                     flags_join(memory, flags, exposure_client_flags(memory, &tls)),
                                     actions.items[0].name == NULL ? actions.items[0].operands
                                                                   : "COMMAND [ARGUMENT...]"};
    text_list words = usage_parse(memory, &described, argc, argv);
    refuse_invalid_text(&self, argc, argv);
    const action *chosen = find_action(&self, actions, words);
    refuse_stray_flags(&self, command->action_flags, chosen, argv);
    self.may_leave_machine = self.may_leave_machine || tls.authorities != NULL;
    remote_port_of(&self, "--address", self.address);
    settle_catalog(&self, argv);
    TRY(exposure_adopt_as_client(tls));
    SCOPED(rpc_channel_free) rpc_channel *channel = rpc_channel_new(self.address, NULL);
    rpc_channel_warn_of_doubt(channel);
    self.channel = channel;
    TRY(authorize(&self, token_file, argv));
    SCOPED(status_release) status result = chosen->run(&self);
    const char *next = advice(&self, result);
    return next == NULL ? TAKE(result)
                        : (status){result.reason, status_message("%s\n%s", result.message, next)};
}
