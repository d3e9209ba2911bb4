#include "lib/proto/proto.h"

#include "protos/growler/format/v1/journal.pb-c.h"
#include "tests/unit/harness.h"

#define BYTES(text) ((slice){(const uint8_t *)(text), sizeof(text) - 1})

TEST(text_that_protobuf_c_would_cut_or_pass_is_refused) {
    StoredEntry *entry = NULL;
    CHECK_FAILS(PROTO_UNPACK(memory, StoredEntry, PROTO_FROM_PEER, BYTES("\x1a\x03x\0y"), &entry),
                INVALID_ARGUMENT, "`name`");
    CHECK_FAILS(PROTO_UNPACK(memory, StoredEntry, PROTO_FROM_STORAGE, BYTES("\x2a\x03\x0a\x01\xff"),
                             &entry),
                STORE_DAMAGED, "`key`");
    CHECK_FAILS(PROTO_UNPACK(memory, StoredEntry, PROTO_FROM_PEER, BYTES("\x1a\x09x"), &entry),
                INVALID_ARGUMENT, "not a valid");
}

TEST(a_peers_message_packs_the_same_whatever_its_map_order_and_unknown_fields) {
    StoredEntry *entry = NULL;
    slice sent = BYTES("\x2a\x03\x0a\x01y\xf8\x07\x01\x2a\x03\x0a\x01x");
    CHECK_OK(PROTO_UNPACK(memory, StoredEntry, PROTO_FROM_PEER, sent, &entry));
    CHECK(
        slice_equal(proto_pack(memory, &entry->base), BYTES("\x2a\x03\x0a\x01x\x2a\x03\x0a\x01y")));
    CHECK_FAILS(PROTO_UNPACK(memory, StoredEntry, PROTO_FROM_STORAGE, sent, &entry),
                UNSUPPORTED_FORMAT, "field 127");
}

TEST(a_shared_copy_outlives_its_original) {
    arena scratch = {0};
    StoredEntry *entry = PROTO_NEW(&scratch, StoredEntry);
    entry->name = arena_text(&scratch, "name");
    PROTO_SET_MAP(&scratch, entry, properties,
                  PROPERTIES(&scratch, {"k", arena_text(&scratch, "v")}));
    entry->kind_case = STORED_ENTRY__KIND_CATALOG_NAME;
    entry->catalog_name = PROTO_NEW(&scratch, StoredCatalogNameEntry);
    entry->catalog_name->uuid = proto_bytes(arena_copy(&scratch, BYTES("\0\1\2")));
    slice packed = proto_pack(memory, &entry->base);
    SCOPED(shared_release) const StoredEntry *copy = PROTO_SHARE(entry);
    arena_release(&scratch);
    CHECK(slice_equal(proto_pack(memory, &copy->base), packed));
}
