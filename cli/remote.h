/* Commands that call a running Growler: their flags, their connection and their table of actions.
 */
#pragma once

#include "cli/output.h"
#include "lib/rpc/typed.h"
#include "lib/service/flags.h"

typedef struct {
    arena *memory;
    const char *command; /* As it is typed: "growler user". */
    const char *address;
    const char *metalake;
    text_list operands; /* After the action. */
    void *options;      /* The command's own. */
    rpc_channel *channel;
    bool wants_json;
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

typedef struct {
    const char *summary;
    const char *notes;
    action_list actions[3]; /* Some may be empty. */
    flag_list flags;
    void *options;
} remote_command;

/* argv[0] is the command's name. */
MUST_USE status remote_run(arena *memory, const remote_command *command, int argc, char **argv);

enum { REMOTE_CALL_MS = 30000 };
#define REMOTE_CALL(self, service, method, in, out)            \
    RPC_CALL((self)->channel, &CALL_WITHIN_MS(REMOTE_CALL_MS), \
             &api_##service##_service__descriptor, method, in, (self)->memory, out)

/* The operands from that one on. */
text_list remote_operands_from(const invocation *self, size_t first);

/* The port of HOST:PORT. Exits with a usage error if it is not of that form. */
int64_t remote_port_of(const invocation *self, const char *flag_name, const char *address);
