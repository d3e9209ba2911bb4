/* What the governance routes share. */
#pragma once

#include "services/catalog/core/governance.h"
#include "services/catalog/gravitino_rest/exchange.h"

/* The object that the path has as `{type}/{fullName}`. */
MUST_USE status path_object(const gravitino *self, ApiObjectName **out);
/* A new object with `type` and `fullName`. */
json_t *object_name_to_json(const gravitino *self, const ApiObjectName *name);

/* Of the route's subject, under the path's `{name}`. */
ApiObjectType subject_type(const gravitino *self);
ApiObjectName *subject_name(const gravitino *self);

json_t *definition_to_json(const gravitino *self, const ApiDefinition *definition);

/* rules.c: a role's grants and a policy's content. */
MUST_USE status read_grant(const gravitino *self, const json_t *holder, ApiGrant *out);
json_t *grants_to_json(const gravitino *self, const ApiRole *role);
MUST_USE status read_policy_rule(arena *memory, const json_t *holder, const char *content_member,
                                 ApiPolicy *out);
json_t *policy_to_json(arena *memory, const ApiPolicy *policy);
