/* The segments that lie beside a root in storage. */
#pragma once

#include "lib/format/segment.h"
#include "lib/store/store.h"

/* It lasts as long as the arena and the access's call. */
const segment_store *segment_folder(arena *memory, store_access access, const char *root_url);
