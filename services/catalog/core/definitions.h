/* Users, groups, roles, tags and policies: the children of a metalake that are not catalogs. */
#pragma once

#include "services/catalog/core/registry.h"

/* NOT_SET for any other type. */
StoredEntry__KindCase definition_kind(ApiObjectType type);
ApiObjectType definition_type(StoredEntry__KindCase kind);

/* Both fail with DEFINITION_NOT_FOUND. The first is for a name that a change refers to. */
MUST_USE status find_definition(const rights *held, StoredEntry__KindCase kind, const char *name,
                                const StoredEntry **out);
MUST_USE status see_definition(const rights *held, StoredEntry__KindCase kind, const char *name,
                               const StoredEntry **out);
MUST_USE status see_named_definition(const rights *held, const ApiObjectName *name,
                                     const StoredEntry **out);

/* Without a role's grants. It borrows from the registry. */
ApiDefinition *definition_describe(arena *memory, const state *registry, const StoredEntry *entry);

/* definition_parts.c: what each kind holds. These check what the requester needs to set it. */
MUST_USE status member_revise(arena *memory, const rights *held, const ApiMembership *add,
                              const ApiMembership *remove, StoredEntry *entry);
/* `entry` is a user or a group. */
MUST_USE status member_require_has(arena *memory, const state *registry, const StoredEntry *entry,
                                   const ApiMembership *wanted);
/* `entry->policy` is NULL for a new one. */
MUST_USE status policy_revise(arena *memory, const rights *held, const ApiPolicy *in,
                              StoredEntry *entry);
MUST_USE status check_may_remove(const rights *held, const StoredEntry *entry);

/* Whether a tag-access policy names the tag. */
bool limits_access(const rights *held, uint64_t tag_id);
/* What it takes to change the reach of such a tag on the entry. */
MUST_USE status require_say_in_access(const rights *held, const directory *entries,
                                      const StoredEntry *entry);
