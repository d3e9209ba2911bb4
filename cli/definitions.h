/* What the commands for users, groups, roles, tags and policies share. */
#pragma once

#include "cli/assignments.h"
#include "cli/names.h"
#include "cli/present.h"
#include "protos/growler/v1/governance.pb-c.h"

#define GOVERN(self, method, in, out) REMOTE_CALL(self, governance, method, in, out)

/* Runs a command for one type, with `list`, `show`, `set`, `unset` and `drop` as its first actions.
 */
MUST_USE status definitions_run(arena *memory, ApiObjectType type, remote_command command, int argc,
                                char **argv);

/* These act on the one that the first operand names. */
ApiObjectName *definition_named(const invocation *self);
MUST_USE status definition_send_new(invocation *self, ApiDefinition *made);
MUST_USE status definition_send_update(invocation *self, ApiUpdateDefinitionRequest *in);

MUST_USE status definition_get(invocation *self, ApiObjectName *name, ApiDefinition **out);

/* Every page. A role comes without its grants. */
MUST_USE status definitions_list(invocation *self, ApiObjectType type,
                                 ApiListDefinitionsResponse *out);

text_list privilege_names(arena *memory, const ApiPrivilege *privileges, size_t count);
/* A new object with `object`, `allow` and `deny`. */
json_t *grant_to_json(arena *memory, const ApiGrant *grant);
