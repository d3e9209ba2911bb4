/* The XML in which S3 and STS answer. */
#pragma once

#include "lib/base/properties.h"
#include "lib/http/client.h"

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

typedef struct {
    const char *code;    /* Such as "NoSuchKey". "" if the body has none. */
    const char *summary; /* The HTTP status, the code and the server's words, for people. */
} aws_error;

aws_error aws_error_of(arena *memory, const http_answer *answer);
