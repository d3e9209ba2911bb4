#include "services/catalog/core/governance.h"
#include "services/catalog/grpc/handlers.h"

/* clang-format off */
#define METHODS(X)                                     \
    X(GetCaller, caller_get)                           \
    X(UpdateAdministrators, administrators_update)     \
    X(CreateApiKey, key_create)                        \
    X(ListApiKeys, key_list)                           \
    X(DropApiKey, key_drop)                            \
    X(CreateDefinition, definition_create)             \
    X(GetDefinition, definition_get)                   \
    X(ListDefinitions, definition_list)                \
    X(UpdateDefinition, definition_update)             \
    X(DropDefinition, definition_drop)                 \
    X(UpdateGrants, grants_update)                     \
    X(GetGovernance, governance_get)                   \
    X(SetOwner, owner_set)                             \
    X(UpdateAttachments, attachments_update)           \
    X(FindObjects, objects_find)

#define DEFINE(method, function) HANDLER(method) { return function(request, in, out); }
METHODS(DEFINE)

#define LIST(method, function) ROW(method),
static const rpc_typed_method methods[] = {METHODS(LIST)};
/* clang-format on */

void add_governance_methods(rpc_server *server, core *catalogs) {
    rpc_server_add_typed(server, &api_governance_service__descriptor, methods, COUNT_OF(methods),
                         catalogs);
}
