#include "lib/state/retention.h"

const StoredRetentionRule *retention_of(const state *registry, const state *catalog,
                                        const StoredEntry *entry) {
    const StoredRetentionRule *found = NULL;
    for (; entry != NULL && found == NULL;
         entry = directory_get(&catalog->entries, entry->parent_id)) {
        for (size_t i = 0; entry->governance != NULL && i < entry->governance->n_attachments; i++) {
            const StoredEntry *attached =
                directory_get(&registry->entries, entry->governance->attachments[i]->definition_id);
            const StoredPolicyEntry *policy =
                attached != NULL && attached->kind_case == STORED_ENTRY__KIND_POLICY
                    ? attached->policy
                    : NULL;
            if (policy != NULL && !policy->disabled &&
                policy->rule_case == STORED_POLICY_ENTRY__RULE_RETENTION &&
                (found == NULL || policy->retention->max_age_ms > found->max_age_ms)) {
                found = policy->retention;
            }
        }
    }
    return found;
}
