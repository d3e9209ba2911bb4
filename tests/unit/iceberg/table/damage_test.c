/* Damage is refused, or else gives a table that is safe to use. Checksums catch it first in a root,
 * but nothing guards a metadata.json. */
#include "tests/unit/iceberg/table/rig.h"

typedef status decoder(arena *memory, const rig *self, slice bytes, const table_metadata **out);

static status decode_delta(arena *memory, const rig *self, slice bytes,
                           const table_metadata **out) {
    StoredMetadataDelta *delta = NULL;
    TRY(PROTO_UNPACK(memory, StoredMetadataDelta, PROTO_FROM_STORAGE, bytes, &delta));
    return table_replay(memory, self->base, self->context.previous_file, delta, out);
}

static status decode_full(arena *memory, UNUSED const rig *self, slice bytes,
                          const table_metadata **out) {
    StoredFullMetadata *stored = NULL;
    TRY(PROTO_UNPACK(memory, StoredFullMetadata, PROTO_FROM_STORAGE, bytes, &stored));
    return table_metadata_restore(memory, stored, out);
}

static status decode_file(arena *memory, UNUSED const rig *self, slice bytes,
                          const table_metadata **out) {
    return table_metadata_parse(memory, bytes, out);
}

static bool is_refused(const rig *self, decoder *decode, slice bytes) {
    SCOPED(arena_release) arena scratch = {0};
    const table_metadata *table = NULL;
    SCOPED(status_release) status result = decode(&scratch, self, bytes, &table);
    if (failed(result)) {
        CHECK(decode == decode_file ? result.reason == REASON_INVALID_ARGUMENT
                                    : result.reason == REASON_STORE_DAMAGED ||
                                          result.reason == REASON_UNSUPPORTED_FORMAT);
        return true;
    }
    CHECK_OK(json_parse(&scratch, slice_of_text(render(&scratch, table)), &(json_t *){NULL}));
    table_metadata_describe(&scratch, table, SNAPSHOTS_ALL);
    table_metadata_store(&scratch, table, CODEC_STRUCTURAL);
    return false;
}

/* Cuts the bytes at each place, and changes each of them in a few ways. */
static void sweep(const rig *self, decoder *decode, slice sound) {
    static const uint8_t flips[] = {0x01, 0x08, 0x80};
    CHECK(!is_refused(self, decode, sound));
    uint8_t *bytes = (uint8_t *)arena_copy(self->memory, sound).data;
    size_t refusals = 0;
    for (size_t at = 0; at < sound.size; at++) {
        refusals += is_refused(self, decode, (slice){bytes, at});
        for (size_t i = 0; i < COUNT_OF(flips); i++) {
            bytes[at] ^= flips[i];
            refusals += is_refused(self, decode, (slice){bytes, sound.size});
            bytes[at] ^= flips[i];
        }
    }
    CHECK(refusals > sound.size);
}

static void sweep_delta(const rig *self) {
    sweep(self, decode_delta, proto_pack(self->memory, &self->plan.delta->base));
}

static void sweep_full(const rig *self, metadata_codec codec) {
    StoredFullMetadata *stored = table_metadata_store(self->memory, self->table, codec);
    sweep(self, decode_full, proto_pack(self->memory, &stored->base));
}

TEST(damaged_deltas) {
    rig_with_long_history(memory, sweep_delta);
}

TEST(damaged_full_metadata) {
    rig self = rig_with_long_history(memory, NULL);
    sweep_full(&self, CODEC_STRUCTURAL);
    sweep_full(&self, CODEC_GZIP);
}

TEST(damaged_inline_lists) {
    rig self = rig_of_format(memory, 3);
    rig_append_manifest(&self, "s3://b/t/metadata/a.avro");
    rig_append_manifest(&self, "s3://b/t/metadata/b.avro");
    sweep_delta(&self);
    sweep_full(&self, CODEC_STRUCTURAL);
}

TEST(damaged_metadata_files) {
    rig self = rig_with_long_history(memory, NULL);
    sweep(&self, decode_file, slice_of_text(render(memory, self.table)));
}

TEST(a_delta_is_refused_by_a_table_that_it_does_not_fit) {
    rig self = rig_of_format(memory, 2);
    const table_metadata *empty = self.table;
    const table_metadata *out = NULL;
    CHECK_OK(rig_commit(&self, APPEND(1, 1)));
    CHECK_FAILS(table_replay(memory, self.table, "f", self.plan.delta, &out), STORE_DAMAGED, "");
    CHECK_OK(rig_commit(&self, SET_REF("v1", "tag", 1)));
    CHECK_FAILS(table_replay(memory, empty, "f", self.plan.delta, &out), STORE_DAMAGED, "");
    CHECK_FAILS(table_metadata_restore(memory, PROTO_NEW(memory, StoredFullMetadata), &out),
                STORE_DAMAGED, "names no codec");
}
