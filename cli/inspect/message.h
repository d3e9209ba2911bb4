/* Decodes a protobuf message by its descriptor, as far as its bytes allow. */
#pragma once

#include "cli/inspect/decoder.h"

/* Emits the fields below `parent`. If the message `is_cut` short, that has been reported, and is
 * not reported again for each field that it cuts. */
void message_decode(decoder *self, const field *parent, const ProtobufCMessageDescriptor *type,
                    slice message, bool is_cut);

/* A frame's body in a few words. */
const char *message_frame_note(arena *memory, slice body);
