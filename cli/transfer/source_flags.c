#include "cli/transfer/source_flags.h"

#include <stdlib.h>

#include "cli/usage.h"
#include "lib/cloud/endpoint.h"
#include "lib/service/text_file.h"

#define TOKEN_VARIABLE "GROWLER_SOURCE_TOKEN"
#define CREDENTIAL_VARIABLE "GROWLER_SOURCE_CREDENTIAL"

flag_list source_flags(arena *memory, source_choices *out) {
    *out = (source_choices){.scope = "catalog"};
    const flag flags[] = {
        {"source-warehouse", "NAME", "Which of the source's warehouses.", .text = &out->warehouse},
        {"source-token-file", "FILE", "A bearer token. By default, $" TOKEN_VARIABLE ".",
         .text = &out->token_file},
        {"source-credential-file", "FILE",
         "OAuth's CLIENT_ID:SECRET. By default, $" CREDENTIAL_VARIABLE ".",
         .text = &out->credential_file},
        {"source-oauth-url", "URL", "Where that buys a token. By default, URL/v1/oauth/tokens.",
         .text = &out->oauth_url},
        {"source-scope", "SCOPE", "The scope to ask for.", .text = &out->scope},
        {"source-plaintext", NULL, "Sends those secrets to another machine over http://.",
         .boolean = &out->allows_plain_text},
    };
    return flags_join(memory, (flag_list)FLAG_LIST(flags), (flag_list){0});
}

static const char *checked_url(const invocation *self, const char *name, const char *typed,
                               bool needs_protection) {
    const char *url = NULL;
    SCOPED(status_release) status parsed = endpoint_parse(self->memory, typed, &url);
    if (failed(parsed)) {
        usage_exit(self->command, "%s: %s", name, parsed.message);
    }
    if (needs_protection && text_starts_with(url, "http:") &&
        !session_is_this_machine(self->memory, url)) {
        usage_exit(self->command,
                   "%s is another machine, which would get the secret in plain text: use https://, "
                   "or give --source-plaintext",
                   url);
    }
    return url;
}

static const char *without_ending(arena *memory, const char *text, const char *ending) {
    return text_ends_with(text, ending)
               ? arena_printf(memory, "%.*s", (int)(strlen(text) - strlen(ending)), text)
               : text;
}

/* `variable` may be NULL. No message names the path, which may be a secret typed by mistake. */
static status read_secret(arena *memory, const char *flag_name, const char *path,
                          const char *variable, const char **out) {
    const char *text = variable == NULL ? NULL : getenv(variable);
    if (path != NULL) {
        SCOPED(status_release) status read = text_file_read(memory, path, &text);
        REQUIRE(!failed(read) && !text_is_empty(text_trim(memory, text)), INVALID_ARGUMENT,
                "%s must name a readable text file that holds the secret, or be `-`", flag_name);
    }
    text = text == NULL ? "" : text_trim(memory, text);
    *out = text_is_empty(text) ? NULL : text;
    return OK;
}

status source_open_as_chosen(const invocation *self, const char *typed_url,
                             const source_choices *chosen, source **out) {
    arena *memory = self->memory;
    session_settings settings = {.scope = chosen->scope};
    bool names_file = chosen->token_file != NULL || chosen->credential_file != NULL;
    TRY(read_secret(memory, "--source-token-file", chosen->token_file,
                    names_file ? NULL : TOKEN_VARIABLE, &settings.token));
    TRY(read_secret(memory, "--source-credential-file", chosen->credential_file,
                    names_file ? NULL : CREDENTIAL_VARIABLE, &settings.credential));
    if (settings.token != NULL && settings.credential != NULL) {
        usage_exit(self->command, "give the source a token or a credential, not both");
    }
    bool needs_protection =
        (settings.token != NULL || settings.credential != NULL) && !chosen->allows_plain_text;
    const char *url = checked_url(self, "the source's URL", typed_url, needs_protection);
    url = without_ending(memory, without_ending(memory, url, "/v1/config"), "/v1");
    settings.oauth_url =
        chosen->oauth_url == NULL
            ? TEXT_CONCAT(memory, url, "/v1/oauth/tokens")
            : checked_url(self, "--source-oauth-url", chosen->oauth_url, needs_protection);
    session *through = NULL;
    TRY(session_open(memory, settings, &through));
    return source_open(memory, through, url, chosen->warehouse, out);
}
