/* Who makes a request, and what the audit log is to say of it. */
#pragma once

#include "lib/base/log.h"
#include "services/catalog/core/forwarding.h"

/* Every caller, where there is no authentication. */
#define ANONYMOUS "anonymous"

struct requester {
    peer from;
    const char *operation;

    const char *name;  /* NULL until it is proven. */
    text_list groups;  /* As its token lists them. */
    bool is_unlimited; /* An administrator, Growler itself, or anyone without authentication. */

    json_t *changes; /* Both are arrays, or NULL. */
    json_t *credentials;
    bool met_hidden;   /* A NOT_FOUND may be a denial. */
    bool tries_change; /* So it is counted as a commit, with or without an audit log. */

    ApiForwardRequest *original; /* NULL unless its commit may be forwarded. */
    const ApiForwardResponse *peer_answer;
};

/* Tells the replica that forwarded the request, if one did. */
void note_forwarded_outcome(core_request request, status outcome);

/* Shows each outcome's counter, at 0. */
void measure_no_commits_yet(void);

/* For Growler's own work, under that name. */
core_request core_own_request(core *self, const call *caller, arena *memory, const char *name);

/* As an entry stores it. */
static inline const char *author_of(core_request request) {
    return text_equal(request.who->name, ANONYMOUS) ? "" : request.who->name;
}

/* Notes a change that is about to be tried. Takes over `details`, an object, which is evaluated
 * only if there is an audit log. */
#define AUDIT_CHANGE(request, action, details) \
    ((request).who->tries_change = true,       \
     log_audits() ? audit_change(request, action, details) : (void)0)
void audit_change(core_request request, const char *action, json_t *details);
void audit_credential(core_request request, const vending_scope *scope,
                      const vended_credential *credential);
