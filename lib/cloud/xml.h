/* The XML in which clouds answer. */
#pragma once

#include "lib/base/properties.h"

/* The elements that hold no others, in order: `key` is the name and `value` the text. */
typedef struct {
    const char *root;
    property *leaves;
    size_t count;
} xml_document;

/* INVALID_ARGUMENT if it is not well formed, or declares a document type. */
MUST_USE status xml_parse(arena *memory, slice bytes, xml_document *out);

/* The text of the first leaf with this name, or "". */
const char *xml_text(xml_document document, const char *name);
