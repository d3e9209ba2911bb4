/* Commands that call a running Growler: their flags, their connection and their table of actions.
 */
#pragma once

#include "cli/output.h"
#include "lib/base/properties.h"
#include "lib/rpc/typed.h"
#include "lib/service/flags.h"

#define DEFAULT_CATALOG "main"

typedef struct {
    arena *memory;
    const char *command; /* As it is typed: "growler user". */
    const char *address;
    const char *metalake;
    const char *catalog; /* Of a name that gives none. */
    text_list operands;  /* After the action. */
    void *options;       /* The command's own. */
    rpc_channel *channel;
    bool wants_json;
    bool metalake_was_typed; /* As a flag, and not given by a setting. */
    bool catalog_was_typed;
    bool may_leave_machine; /* With TLS, or when told to without. */
} invocation;

typedef struct {
    const char *name; /* NULL for a command's only action, which then takes no word. */
    const char *operands;
    size_t operands_min;
    size_t operands_max;
    const char *summary;
    status (*run)(invocation *self);
} action;

typedef struct {
    const action *items;
    size_t count;
} action_list;

#define COMMENT_FLAG(target)                                                        \
    {                                                                               \
        "create set", {                                                             \
            "comment", "TEXT", "Free text.", .text = (target), .may_be_empty = true \
        }                                                                           \
    }

/* A flag that only some actions take. */
typedef struct {
    const char *actions; /* Their names, with spaces between. */
    flag flag;
} action_flag;

typedef struct {
    const action_flag *items;
    size_t count;
} action_flag_list;

typedef struct {
    const char *summary;
    const char *notes;      /* They end with "Examples:", whose lines a test runs. */
    action_list actions[3]; /* Some may be empty. */
    flag_list flags;
    void *options;
    action_flag_list action_flags;
    bool takes_catalog; /* Adds --catalog. */
} remote_command;

/* argv[0] is the command's name. */
MUST_USE status remote_run(arena *memory, const remote_command *command, int argc, char **argv);

enum { REMOTE_CALL_MS = 30000 };
/* As RPC_CALL. A change that broke off fails with COMMIT_STATE_UNKNOWN. */
#define REMOTE_CALL(self, service, method, in, out)                  \
    remote_call(self, &api_##service##_service__descriptor, #method, \
                &((const Api##method##Request *){in})->base,         \
                (void **)(Api##method##Response **){out})
MUST_USE status remote_call(const invocation *self, const ProtobufCServiceDescriptor *service,
                            const char *method, const ProtobufCMessage *in, void **out);

/* Forgives the absence of what a list named a moment ago, and someone may have dropped since. */
MUST_USE status remote_unless_gone(status result);

/* The operands from that one on. */
text_list remote_operands_from(const invocation *self, size_t first);

/* Reads KEY=VALUE and KEY@FILE. Exits with a usage error if a word is neither. */
MUST_USE status remote_read_properties(const invocation *self, text_list words, properties *out);

/* The name in `[METALAKE.]CATALOG`. Its metalake becomes the invocation's. Exits with a usage error
 * if --metalake names another. */
const char *remote_take_catalog(invocation *self, const char *typed);

bool remote_is_this_machine(const char *host);

/* The port of HOST:PORT. Exits with a usage error if it is not of that form. */
int64_t remote_port_of(const invocation *self, const char *flag_name, const char *address);
