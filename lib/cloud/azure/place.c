#include "lib/cloud/azure/place.h"

#include <ctype.h>

#include "lib/cloud/endpoint.h"

enum { ACCOUNT_BYTES_MAX = 24 };

azure_place azure_place_of(arena *memory, location place) {
    ASSERT(text_equal(place.scheme, AZURE_SCHEME));
    char *rest = arena_text(memory, place.authority);
    azure_place parts = {.path = place.path};
    parts.container = strsep(&rest, "@");
    parts.account = strsep(&rest, ".");
    parts.domain = rest + strlen("dfs.");
    return parts;
}

status azure_check_folder(location folder) {
    REQUIRE(strstr(folder.path, "./") == NULL && !text_ends_with(folder.path, "."),
            INVALID_ARGUMENT, "a segment of `%s` ends in a dot, which Azure drops", folder.path);
    return OK;
}

status azure_parse_account(arena *memory, const char *typed, const char **out) {
    char *name = arena_text(memory, text_trim(memory, typed));
    size_t length = 0;
    for (; isalnum((uint8_t)name[length]); length++) {
        name[length] = (char)tolower((uint8_t)name[length]);
    }
    REQUIRE(length > 0 && length <= ACCOUNT_BYTES_MAX && name[length] == '\0', INVALID_ARGUMENT,
            "it must be a storage account's name: up to %d letters and digits", ACCOUNT_BYTES_MAX);
    *out = name;
    return OK;
}

const char *azure_blob_endpoint(arena *memory, const char *endpoint, azure_place place) {
    return endpoint != NULL
               ? endpoint
               : arena_printf(memory, "https://%s.blob.%s", place.account, place.domain);
}

/* An emulator serves both at one address. */
const char *azure_dfs_endpoint(arena *memory, const char *endpoint, azure_place place) {
    const char *blob = azure_blob_endpoint(memory, endpoint, place);
    const char *server = endpoint_server(memory, blob);
    const char *label = strstr(server, ".blob.");
    if (label == NULL) {
        return blob;
    }
    int before = (int)(label - server);
    return arena_printf(memory, "%.*s.dfs.%s", before, blob, blob + before + strlen(".blob."));
}
