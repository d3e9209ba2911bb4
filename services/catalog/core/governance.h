/* The core's calls for GovernanceService, which documents them, and for the other services. */
#pragma once

#include "protos/growler/v1/governance.pb-c.h"
#include "protos/growler/v1/maintenance.pb-c.h"
#include "services/catalog/core/api.h"

#define GOVERNANCE_CALL(function, Method)                                          \
    MUST_USE status function(core_request request, const Api##Method##Request *in, \
                             Api##Method##Response *out)

GOVERNANCE_CALL(caller_get, GetCaller);
GOVERNANCE_CALL(administrators_update, UpdateAdministrators);
GOVERNANCE_CALL(key_create, CreateApiKey);
GOVERNANCE_CALL(key_list, ListApiKeys);
GOVERNANCE_CALL(key_drop, DropApiKey);

GOVERNANCE_CALL(definition_create, CreateDefinition);
GOVERNANCE_CALL(definition_get, GetDefinition);
GOVERNANCE_CALL(definition_list, ListDefinitions);
GOVERNANCE_CALL(definition_update, UpdateDefinition);
GOVERNANCE_CALL(definition_drop, DropDefinition);

GOVERNANCE_CALL(grants_update, UpdateGrants);
GOVERNANCE_CALL(governance_get, GetGovernance);
GOVERNANCE_CALL(owner_set, SetOwner);
GOVERNANCE_CALL(attachments_update, UpdateAttachments);
GOVERNANCE_CALL(objects_find, FindObjects);
GOVERNANCE_CALL(administrator_create, CreateAdministrator);

MUST_USE status require_administrator(core_request request);
MUST_USE status table_apply_retention(core_request request, const char *catalog,
                                      ApiIdentifier *table);
MUST_USE status dropped_table_retire(core_request request, const char *catalog, uint64_t id);
