#include "lib/iceberg/table_texts.h"
#include "tests/unit/iceberg/table/rig.h"

static table_texts *texts_of_size(arena *memory, size_t bytes_max) {
    return arena_defer(memory, (void (*)(void *))table_texts_free, table_texts_new(bytes_max));
}

static const table_metadata *another_table(arena *memory, int number) {
    const char *model = render(memory, rig_of_format(memory, 2).table);
    char *file = arena_text(memory, model);
    strstr(file, "\"table-uuid\":\"")[strlen("\"table-uuid\":\"")] = (char)('0' + number);
    const table_metadata *table = NULL;
    CHECK_OK(table_metadata_parse(memory, slice_of_text(file), &table));
    return table;
}

TEST(the_text_that_was_used_least_lately_is_let_go) {
    enum { FITTING = 5 };
    const table_metadata *tables[FITTING + 1];
    const uint8_t *texts[FITTING + 1];
    size_t size = strlen(render(memory, another_table(memory, 0)));
    table_texts *kept = texts_of_size(memory, FITTING * (size + size / 6));
    for (int i = 0; i <= FITTING; i++) {
        tables[i] = another_table(memory, i);
        texts[i] = table_texts_get(kept, memory, tables[i]).data;
        CHECK(table_texts_get(kept, memory, tables[0]).data == texts[0]);
    }
    CHECK(table_texts_get(kept, memory, tables[FITTING]).data == texts[FITTING]);
    CHECK(table_texts_get(kept, memory, tables[1]).data != texts[1]);
}

TEST(a_text_that_would_take_most_of_the_room_is_not_kept) {
    const table_metadata *table = another_table(memory, 0);
    table_texts *kept = texts_of_size(memory, 2 * strlen(render(memory, table)));
    slice first = table_texts_get(kept, memory, table);
    slice second = table_texts_get(kept, memory, table);
    CHECK(first.data != second.data && slice_equal(first, second));
}

TEST(tables_that_share_a_uuid_get_their_own_texts) {
    table_texts *kept = texts_of_size(memory, MIB);
    rig twins[] = {rig_of_format(memory, 2), rig_of_format(memory, 2)};
    CHECK_OK(rig_commit(&twins[0], APPEND(1, 1) "," APPEND(2, 2)));
    CHECK_OK(rig_commit(&twins[1], APPEND(3, 1)));
    CHECK(uuid_equal(table_metadata_uuid(twins[0].table), table_metadata_uuid(twins[1].table)));
    for (size_t i = 0; i < 3; i++) {
        const table_metadata *table = twins[i % 2].table;
        CHECK_TEXT(arena_text_from(memory, table_texts_get(kept, memory, table)),
                   render(memory, table));
    }
}

TEST(snapshots_can_leave_from_anywhere_in_a_kept_text) {
    enum { COUNT = 41, STRIDE = 17 };
    rig table = rig_of_format(memory, 2);
    for (int id = 1; id <= COUNT; id++) {
        const char *addition = arena_printf(
            memory,
            "{'action':'add-snapshot','snapshot':{'snapshot-id':%d,'sequence-number':%d,"
            "'timestamp-ms':999000,'manifest-list':'s3://b/t/metadata/snap-%d.avro'}}",
            id, id, id);
        CHECK_OK(rig_commit(&table, addition));
    }
    table_texts *kept = texts_of_size(memory, MIB);
    for (int i = 0; i < COUNT; i++) {
        const char *removal = arena_printf(
            memory, "{'action':'remove-snapshots','snapshot-ids':[%d]}", 1 + i * STRIDE % COUNT);
        CHECK_OK(rig_commit(&table, removal));
        CHECK_TEXT(arena_text_from(memory, table_texts_get(kept, memory, table.table)),
                   render(memory, table.table));
    }
    CHECK_TEXT(rig_member(&table, "snapshots"), "[]");
}
