#include "lib/cloud/aws/s3_delete_batch.h"

#include "lib/cloud/xml.h"

enum { KEYS_MAX = 1000 };

/* Moves past white space and then the token, if that comes next. */
static bool take(const char **at, const char *token) {
    *at += strspn(*at, " \t\r\n");
    bool found = text_starts_with(*at, token);
    *at += found ? strlen(token) : 0;
    return found;
}

static bool take_quiet(const char **at) {
    return take(at, "<Quiet>true</Quiet>") || take(at, "<Quiet>false</Quiet>");
}

static bool take_key(arena *memory, const char **at, text_list *keys) {
    if (!take(at, "<Key>")) {
        return false;
    }
    int length = (int)strcspn(*at, "<");
    const char *element = arena_printf(memory, "<Key>%.*s</Key>", length, *at);
    *at += length;
    xml_document decoded;
    SCOPED(status_release) status parsed = xml_parse(memory, slice_of_text(element), &decoded);
    ARENA_PUSH(memory, keys->items, keys->count, xml_text(decoded, "Key"));
    return !failed(parsed) && take(at, "</Key>");
}

status s3_delete_batch_keys(arena *memory, const char *body, text_list *out) {
    *out = (text_list){0};
    const char *at = body;
    take(&at, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    bool plain = take(&at, "<Delete>") ||
                 take(&at, "<Delete xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    take_quiet(&at);
    while (plain && take(&at, "<Object>")) {
        REQUIRE(out->count < KEYS_MAX, LIMIT_EXCEEDED, "a batch delete has at most %d keys",
                KEYS_MAX);
        plain = take_key(memory, &at, out) && take(&at, "</Object>");
    }
    take_quiet(&at);
    REQUIRE(plain && out->count > 0 && take(&at, "</Delete>") && text_trim(memory, at)[0] == '\0',
            PERMISSION_DENIED, "the body of the batch delete is not a plain list of keys");
    return OK;
}
