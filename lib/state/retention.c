#include "lib/state/retention.h"

retention retention_of(const state *registry, const state *catalog, const StoredEntry *entry) {
    retention found = {0};
    for (; entry != NULL && found.max_age_ms == 0;
         entry = directory_get(&catalog->entries, entry->parent_id)) {
        for (size_t i = 0; entry->governance != NULL && i < entry->governance->n_attachments; i++) {
            const StoredEntry *attached =
                directory_get(&registry->entries, entry->governance->attachments[i]->definition_id);
            const StoredPolicyEntry *policy =
                attached != NULL && attached->kind_case == STORED_ENTRY__KIND_POLICY
                    ? attached->policy
                    : NULL;
            if (policy != NULL && !policy->disabled &&
                policy->rule_case == STORED_POLICY_ENTRY__RULE_RETENTION) {
                found.max_age_ms = MAX(found.max_age_ms, policy->retention->max_age_ms);
                found.min_snapshots = MAX(found.min_snapshots, policy->retention->min_snapshots);
            }
        }
    }
    return found;
}
