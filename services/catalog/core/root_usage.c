#include "services/catalog/core/reads.h"

status catalog_root_usage(core_request request, const char *catalog, root_usage *out) {
    open_catalog opened;
    TRY(require_administrator(request));
    TRY(open_and_read(request, catalog, &opened, &(const state *){NULL}));
    const root *seen = journal_peek(opened.log, request.memory);
    log_limits most = root_log_limits(seen, journals_store_traits(request.core->journals).appends);
    *out = (root_usage){.generation = seen->header.generation,
                        .checkpoint_bytes = seen->checkpoint_end,
                        .log_bytes = seen->size - seen->checkpoint_end,
                        .log_bytes_max = most.bytes,
                        .log_frames = seen->frame_count,
                        .log_frames_max = most.frames,
                        .segment_count = seen->contents.segments.count};
    for (tree_cursor at = tree_start(seen->contents.segments); tree_next(&at);) {
        out->segment_bytes += ((const segment *)at.value)->reference->size;
    }
    return OK;
}
