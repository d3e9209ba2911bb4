#include <expat.h>

#include "lib/cloud/hdfs/site.h"

enum { SUBSTITUTIONS_MAX = 20 }; /* As in Hadoop. */

typedef struct {
    arena *memory;
    hadoop_site *site;
    const char *root;
    buffer text;
    property *fields; /* Of the current property, which has them as attributes or as elements. */
    size_t field_count;
    property *read;
    size_t read_count;
} reader;

static void add_field(reader *state, const char *name, slice value) {
    property field = {arena_text(state->memory, name),
                      text_trim(state->memory, arena_text_from(state->memory, value))};
    ARENA_PUSH(state->memory, state->fields, state->field_count, field);
}

static void on_start(void *argument, const char *name, const char **attributes) {
    reader *state = argument;
    state->root = state->root != NULL ? state->root : arena_text(state->memory, name);
    state->text.size = 0;
    if (text_equal(name, "property")) {
        state->fields = NULL;
        state->field_count = 0;
        for (const char **pair = attributes; *pair != NULL; pair += 2) {
            add_field(state, pair[0], slice_of_text(pair[1]));
        }
    }
}

static void on_text(void *argument, const char *text, int size) {
    buffer_append(&((reader *)argument)->text, (slice){(const uint8_t *)text, (size_t)size});
}

static void on_end(void *argument, const char *name) {
    reader *state = argument;
    arena *memory = state->memory;
    if (!text_equal(name, "property")) {
        add_field(state, name, buffer_slice(&state->text));
        return;
    }
    properties fields = properties_from(memory, state->fields, state->field_count);
    property pair = {properties_get(fields, "name"), properties_get(fields, "value")};
    if (pair.key == NULL || pair.value == NULL ||
        properties_get(state->site->finals, pair.key) != NULL) {
        return;
    }
    ARENA_PUSH(memory, state->read, state->read_count, pair);
    const char *final = properties_get(fields, "final");
    if (final != NULL && text_equal(final, "true")) {
        state->site->finals = properties_merge(memory, state->site->finals, (properties){&pair, 1});
    }
}

status hadoop_site_add(arena *memory, slice xml, hadoop_site *site) {
    reader state = {memory, .site = site};
    XML_Parser parser = XML_ParserCreate(NULL);
    ASSERT(parser != NULL);
    XML_SetUserData(parser, &state);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    bool parsed =
        XML_Parse(parser, (const char *)xml.data, (int)xml.size, XML_TRUE) == XML_STATUS_OK;
    const char *fault = XML_ErrorString(XML_GetErrorCode(parser));
    uint64_t line = XML_GetCurrentLineNumber(parser);
    XML_ParserFree(parser);
    buffer_release(&state.text);
    REQUIRE(parsed, MISCONFIGURED, "line %" PRIu64 " is not XML: %s", line, fault);
    REQUIRE(text_equal(state.root, "configuration"), MISCONFIGURED, "it is no <configuration>");
    site->values = properties_merge(memory, site->values,
                                    properties_from(memory, state.read, state.read_count));
    return OK;
}

const char *hadoop_site_get(arena *memory, const hadoop_site *site, const char *key) {
    const char *value = properties_get(site->values, key);
    for (int count = 0; value != NULL && count < SUBSTITUTIONS_MAX; count++) {
        const char *start = strstr(value, "${");
        const char *end = start == NULL ? NULL : strchr(start, '}');
        if (end == NULL) {
            break;
        }
        const char *name = arena_printf(memory, "%.*s", (int)(end - start - 2), start + 2);
        const char *other = properties_get(site->values, name);
        if (other == NULL) {
            break;
        }
        value = arena_printf(memory, "%.*s%s%s", (int)(start - value), value, other, end + 1);
    }
    return text_is_empty(value) ? NULL : value;
}
