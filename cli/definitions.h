/* What the commands for users, groups, roles, tags and policies share. */
#pragma once

#include "cli/remote.h"
#include "protos/growler/v1/governance.pb-c.h"

#define GOVERN(self, method, in, out) REMOTE_CALL(self, governance, method, in, out)

#define OBJECT_NOTE                                                                 \
    "OBJECT is `metalake` or TYPE:NAME, such as catalog:main, schema:main.sales,\n" \
    "table:main.sales.orders or column:main.sales.orders.card. A nested schema is a:b."

/* Reads an OBJECT. */
MUST_USE status object_from_word(const invocation *self, const char *word, ApiObjectName **out);

/* Runs a command for one type, with `list`, `show`, `set`, `unset` and `drop` among its actions. */
MUST_USE status definitions_run(arena *memory, ApiObjectType type, remote_command command, int argc,
                                char **argv);

/* These act on the one that the first operand names. */
ApiObjectName *definition_named(const invocation *self);
MUST_USE status definition_send_new(invocation *self, ApiDefinition *made);
MUST_USE status definition_send_update(invocation *self, ApiUpdateDefinitionRequest *in);
