/* Where an import's source is, and who to be there. No secret is on the command line. */
#pragma once

#include "cli/transfer/source.h"

/* As typed. What is not set is NULL. */
typedef struct {
    const char *warehouse;
    const char *token_file;
    const char *credential_file;
    const char *oauth_url;
    const char *scope;
    bool allows_plain_text;
} source_choices;

flag_list source_flags(arena *memory, source_choices *out);

/* Exits with a usage error if the choices make no sense. */
MUST_USE status source_open_as_chosen(const invocation *self, const char *typed_url,
                                      const source_choices *chosen, source **out);
