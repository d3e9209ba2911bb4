/* What each kind of change asks of its requester. */
#pragma once

#include "services/catalog/core/step.h"

/* Before each step, on the state that it will see. */
MUST_USE status authorize_change(const step_run *run);

/* For a table, a view, a fileset or a model that is to have this name. */
MUST_USE status authorize_creation(const open_catalog *catalog, const state *current,
                                   StoredEntry__KindCase kind, const ApiIdentifier *name);

void audit_commit(core_request request, const char *catalog, const ApiChange *change,
                  const char *idempotency_key);
