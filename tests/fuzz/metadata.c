/* The metadata.json of tables and views, and the forms in which a table's is stored. */
#include "lib/iceberg/metadata_file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/objects.h"

static void try_file(arena *memory, slice file) {
    const table_metadata *table = NULL;
    if (accepted_as_argument(table_metadata_parse(memory, file, &table))) {
        check_table(memory, table);
    }
    const ApiViewMetadata *view = NULL;
    if (accepted_as_argument(view_metadata_parse(memory, file, &view))) {
        check_view(memory, view);
    }
}

static void try_stored(arena *memory, slice bytes) {
    StoredFullMetadata *stored = NULL;
    const table_metadata *table = NULL;
    if (accepted(PROTO_UNPACK(memory, StoredFullMetadata, PROTO_FROM_STORAGE, bytes, &stored)) &&
        accepted(table_metadata_restore(memory, stored, &table))) {
        use_table(memory, table);
    }
}

/* The first byte chooses the base. */
static void try_delta(arena *memory, slice bytes) {
    StoredMetadataDelta *delta = NULL;
    const table_metadata *table = NULL;
    if (bytes.size > 0 &&
        accepted(PROTO_UNPACK(memory, StoredMetadataDelta, PROTO_FROM_STORAGE, slice_from(bytes, 1),
                              &delta)) &&
        accepted(table_replay(memory, sample_commit(bytes.data[0])->base, "f", delta, &table))) {
        use_table(memory, table);
    }
}

void fuzz_input(arena *memory, slice input) {
    static const fuzz_parser parsers[] = {{'f', try_file}, {'s', try_stored}, {'d', try_delta}};
    fuzz_dispatch(memory, input, parsers, COUNT_OF(parsers));
}

void fuzz_make_seeds(arena *memory) {
    for (size_t i = 0; i < sample_commit_count(); i++) {
        const rig *commit = sample_commit(i);
        slice file = slice_of_text(render(memory, commit->table));
        StoredFullMetadata *stored = table_metadata_store(memory, commit->table, CODEC_STRUCTURAL);
        fuzz_seed_for('f', i == 1 ? metadata_file_gzip(memory, file) : file);
        fuzz_seed_for('s', proto_pack(memory, &stored->base));
        fuzz_seed_of_sample('d', i, proto_pack(memory, &commit->plan.delta->base));
    }
    StoredFullMetadata *zipped = table_metadata_store(memory, sample_commit(0)->table, CODEC_GZIP);
    fuzz_seed_for('s', proto_pack(memory, &zipped->base));
    fuzz_seed_text("f" SAMPLE_VIEW);
    fuzz_seed_text(
        "f{'format-version':1,'location':'s3://b/t','last-updated-ms':1,'last-column-id':3,"
        "'schema':" SCHEMA(ID_COLUMN "," COLUMN(
            2, "l",
            "{'type':'list','element-id':3,"
            "'element':'decimal(9, 2)','element-required':false}")) ",'current-snapshot-id':-1,"
                                                                    "'partition-spec':[{'name':'p',"
                                                                    "'transform':'truncate[3]','"
                                                                    "source-id':1}],'other':[1.5]"
                                                                    "}");
}
