/* gRPC 1.51 checks a message's size before it inflates it and not after, so that is done here. */
#define ZLIB_CONST
#include <zlib.h>

#include "lib/rpc/server_private.h"

enum { GZIP_OR_ZLIB_WINDOW_BITS = MAX_WBITS + 32 };
#define STEP_BYTES (64 * KIB)

status inflate_request(arena *memory, slice compressed, size_t limit, share *claim, slice *out) {
    SCOPED(buffer_release) buffer inflated = {0};
    z_stream stream = {.next_in = compressed.data, .avail_in = (uInt)compressed.size};
    ASSERT(inflateInit2(&stream, GZIP_OR_ZLIB_WINDOW_BITS) == Z_OK);
    status room = OK;
    int result = Z_OK;
    while (result == Z_OK && !failed(room) && inflated.size <= limit) {
        stream.next_out = buffer_reserve(&inflated, STEP_BYTES);
        stream.avail_out = STEP_BYTES;
        result = inflate(&stream, Z_NO_FLUSH);
        inflated.size += STEP_BYTES - stream.avail_out;
        room = inflated.size > SMALL_BYTES_MAX ? budget_claim_decoded(claim, inflated.size) : OK;
    }
    inflateEnd(&stream);
    TRY(room);
    REQUIRE(inflated.size <= limit, LIMIT_EXCEEDED,
            "the request inflates to more than the limit of %zu %s",
            limit < MIB ? limit : limit / MIB, limit < MIB ? "bytes" : "MiB");
    REQUIRE(result == Z_STREAM_END, INVALID_ARGUMENT, "the compressed request is damaged");
    *out = arena_adopt(memory, &inflated);
    return OK;
}
