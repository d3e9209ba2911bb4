/* What is never shown, as a value or as bytes: a sealed box, the value of any property that a reply
 * would leave out of a catalog's, and the metadata of an encryption key. A table's properties are
 * stored in clear, so the name decides, wherever it is found. */
#pragma once

#include <jansson.h>

#include "cli/inspect/decoder.h"

/* Before a message's fields are decoded, if it is a key and a value. */
void secrets_hide_in_pair(decoder *self, const ProtobufCMessageDescriptor *type, slice message);
/* Before a string or bytes are. */
void secrets_hide_in_value(decoder *self, const char *name, slice value);
/* For bytes whose fields can't be trusted or aren't known: goes by their look, at every offset. */
void secrets_hide_by_look(decoder *self, slice bytes);

/* Replaces the secrets in a document, and tells whether it had any. */
bool secrets_remove_from_json(json_t *value);
