/* What a requester may do: the one check behind every front end. No I/O here. */
#pragma once

#include "lib/naming/naming.h"
#include "lib/state/state.h"
#include "services/catalog/core/governance.h"
#include "services/catalog/core/requester.h"

#define PRIVILEGE(name) API_PRIVILEGE__PRIVILEGE_##name
#define PRIVILEGE_BIT(name) (UINT64_C(1) << PRIVILEGE(name))

/* Towards one object, with all that it inherits. */
typedef struct {
    bool sees; /* If not, nothing else counts, and the object is said not to exist. */
    bool owns;
    uint64_t allowed;
    uint64_t denied;
} standing;

typedef struct {
    uint64_t *items;
    size_t count;
} id_list;
bool id_list_has(id_list all, uint64_t id);
#define PROTO_IDS(message, field) ((id_list){(message)->field, (message)->n_##field})

/* Within one metalake. */
typedef struct {
    requester *who;
    const state *registry;
    const StoredEntry *metalake;
    standing at_metalake;
    bool is_unlimited; /* Also for the metalake's owner. */
    bool sees_all;     /* For a call that manages grants, and shows nothing but names. */
    text_list groups;
    id_list roles;
    id_list barred_tags;
} rights;

/* An empty name means the default. METALAKE_NOT_FOUND unless the requester is one of its users, or
 * in one of its groups. */
MUST_USE status rights_in(core_request request, const state *registry, const char *metalake,
                          rights *out);

/* For an entry of the registry, or of one of the metalake's catalogs. */
standing standing_of(const rights *held, const directory *entries, const StoredEntry *entry);
/* The same, from its parent's. */
standing standing_below(const rights *held, standing parent, const StoredEntry *entry);

bool standing_has(standing towards, ApiPrivilege privilege);
/* Whether a credential for the entry's files may write. */
bool standing_may_write(standing towards, const StoredEntry *entry);

/* Notes a hidden entry for the audit log. False for NULL. */
bool rights_see(const rights *held, const directory *entries, const StoredEntry *entry);

/* These fail with PERMISSION_DENIED, naming what is missing. The entry must be one that is seen. */
MUST_USE status require_privilege(const rights *held, const directory *entries,
                                  const StoredEntry *entry, ApiPrivilege privilege);
MUST_USE status require_ownership(const rights *held, const directory *entries,
                                  const StoredEntry *entry);
#define REQUIRE_IN_METALAKE(held, name) \
    TRY(require_privilege(held, &(held)->registry->entries, (held)->metalake, PRIVILEGE(name)))

/* Whether it can be granted on an entry of this kind. */
bool privilege_applies(ApiPrivilege privilege, StoredEntry__KindCase kind);

/* NULL for an object that nobody owns. */
const char *owner_of(const StoredEntry *entry, bool *is_group);
