#include "lib/cloud/xml.h"

#include <expat.h>
#include <limits.h>

typedef struct {
    XML_Parser parser;
    arena *memory;
    xml_document document;
    bool in_leaf; /* No element has begun within the current one. */
    buffer text;
} reader;

static void on_start(void *argument, const char *name, UNUSED const char **attributes) {
    reader *state = argument;
    if (state->document.root == NULL) {
        state->document.root = arena_text(state->memory, name);
    }
    state->in_leaf = true;
    state->text.size = 0;
}

static void on_text(void *argument, const char *text, int size) {
    reader *state = argument;
    buffer_append(&state->text, (slice){(const uint8_t *)text, (size_t)size});
}

static void on_end(void *argument, const char *name) {
    reader *state = argument;
    if (state->in_leaf) {
        property leaf = {arena_text(state->memory, name),
                         arena_text_from(state->memory, buffer_slice(&state->text))};
        ARENA_PUSH(state->memory, state->document.leaves, state->document.count, leaf);
    }
    state->in_leaf = false;
}

/* A document type can define entities that expand without bound. */
static void on_document_type(void *argument, UNUSED const char *name, UNUSED const char *system_id,
                             UNUSED const char *public_id, UNUSED int has_subset) {
    XML_StopParser(((reader *)argument)->parser, XML_FALSE);
}

status xml_parse(arena *memory, slice bytes, xml_document *out) {
    *out = (xml_document){.root = ""};
    REQUIRE(bytes.size <= INT_MAX, INVALID_ARGUMENT, "the XML is too long");
    reader state = {.parser = XML_ParserCreate(NULL), .memory = memory};
    ASSERT(state.parser != NULL);
    XML_SetUserData(state.parser, &state);
    XML_SetElementHandler(state.parser, on_start, on_end);
    XML_SetCharacterDataHandler(state.parser, on_text);
    XML_SetStartDoctypeDeclHandler(state.parser, on_document_type);
    bool parsed = XML_Parse(state.parser, (const char *)bytes.data, (int)bytes.size, XML_TRUE) ==
                  XML_STATUS_OK;
    enum XML_Error error = XML_GetErrorCode(state.parser);
    XML_ParserFree(state.parser);
    buffer_release(&state.text);
    REQUIRE(parsed, INVALID_ARGUMENT, "the answer is not plain XML: %s", XML_ErrorString(error));
    *out = state.document;
    return OK;
}

const char *xml_text(xml_document document, const char *name) {
    for (size_t i = 0; i < document.count; i++) {
        if (text_equal(document.leaves[i].key, name)) {
            return document.leaves[i].value;
        }
    }
    return "";
}
