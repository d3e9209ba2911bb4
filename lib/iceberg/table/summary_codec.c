#include "lib/iceberg/table/codec.h"
#include "lib/proto/proto.h"

/* A key's place here, from 1, is part of the stored format. */
static const char *const numbered_keys[] = {
    "operation",
    "added-data-files",
    "added-records",
    "added-files-size",
    "changed-partition-count",
    "deleted-data-files",
    "deleted-records",
    "removed-files-size",
    "total-data-files",
    "total-records",
    "total-files-size",
    "total-delete-files",
    "total-position-deletes",
    "total-equality-deletes",
    "added-delete-files",
    "removed-delete-files",
    "added-position-deletes",
    "removed-position-deletes",
    "added-equality-deletes",
    "removed-equality-deletes",
    "added-position-delete-files",
    "removed-position-delete-files",
    "added-equality-delete-files",
    "removed-equality-delete-files",
    "added-dvs",
    "removed-dvs",
    "deleted-duplicate-files",
    "manifests-created",
    "manifests-kept",
    "manifests-replaced",
    "entries-processed",
    "partition-summaries-included",
    "replace-partitions",
    "source-snapshot-id",
    "wap.id",
    "published-wap-id",
    "engine-name",
    "engine-version",
    "iceberg-version",
    "app-id",
    "app-name",
    "spark.app.id",
    "spark.sql.streaming.queryId",
    "spark.sql.streaming.epochId",
    "flink.job-id",
    "flink.operator-id",
    "flink.max-committed-checkpoint-id",
    "trino_query_id",
    "trino_user",
};

const summary_total summary_totals[TOTAL_KINDS] = {
    [TOTAL_DATA_FILES] = {"total-data-files", "added-data-files", "deleted-data-files"},
    [TOTAL_RECORDS] = {"total-records", "added-records", "deleted-records"},
    [TOTAL_DELETE_FILES] = {"total-delete-files", "added-delete-files", "removed-delete-files"},
    [TOTAL_FILES_SIZE] = {"total-files-size", "added-files-size", "removed-files-size"},
    [TOTAL_POSITION_DELETES] = {"total-position-deletes", "added-position-deletes",
                                "removed-position-deletes"},
    [TOTAL_EQUALITY_DELETES] = {"total-equality-deletes", "added-equality-deletes",
                                "removed-equality-deletes"},
};

/* Few enough that sums of such numbers can't overflow. */
enum { COUNT_DIGITS_MAX = 18 };
/* How many of the latest texts a value is compared with. */
enum { SAME_AS_REACH = 8 };

/* Only the one spelling that spell_count gives back. */
static bool read_count(const char *text, int64_t *out) {
    size_t digits = 0;
    for (*out = 0; digits < COUNT_DIGITS_MAX && text[digits] >= '0' && text[digits] <= '9';
         digits++) {
        *out = *out * 10 + (text[digits] - '0');
    }
    return digits > 0 && text[digits] == '\0' && (text[0] != '0' || digits == 1);
}

static const char *spell_count(arena *memory, uint64_t count) {
    return count <= INT64_MAX ? text_from_int64(memory, (int64_t)count)
                              : arena_printf(memory, "%" PRIu64, count);
}

static bool read_change(properties summary, const char *key, int64_t *out) {
    const char *text = properties_get(summary, key);
    *out = 0;
    return text == NULL || read_count(text, out);
}

const char *summary_next_total(arena *memory, total_kind kind, const properties *parent,
                               properties summary) {
    const summary_total *keys = &summary_totals[kind];
    const char *before = parent == NULL ? "0" : properties_get(*parent, keys->total);
    int64_t total = 0;
    int64_t added = 0;
    int64_t removed = 0;
    if (before == NULL || !read_count(before, &total) ||
        !read_change(summary, keys->added, &added) ||
        !read_change(summary, keys->removed, &removed) || total + added < removed) {
        return NULL;
    }
    return added == removed ? before : spell_count(memory, (uint64_t)(total + added - removed));
}

/* It reads no total from `summary`, so the decoder can predict before it knows those. */
static properties predict(arena *memory, const properties *parent, properties ancestor,
                          properties summary) {
    property totals[TOTAL_KINDS];
    for (total_kind kind = 0; kind < TOTAL_KINDS; kind++) {
        totals[kind] = (property){summary_totals[kind].total,
                                  summary_next_total(memory, kind, parent, summary)};
    }
    return properties_merge(memory, ancestor, properties_from(memory, totals, TOTAL_KINDS));
}

static uint32_t number_of(const char *key) {
    for (uint32_t i = 0; i < COUNT_OF(numbered_keys); i++) {
        if (text_equal(numbered_keys[i], key)) {
            return i + 1;
        }
    }
    return 0;
}

static void encode_absent(arena *memory, const char *key, StoredSummaryDelta *stored) {
    uint32_t number = number_of(key);
    if (number != 0) {
        PROTO_PUSH(memory, stored, absent_numbered, number);
    } else {
        PROTO_PUSH(memory, stored, absent_named, key);
    }
}

static void encode_entry(arena *memory, property entry, StoredSummaryDelta *stored) {
    uint32_t number = number_of(entry.key);
    int64_t count = 0;
    if (number != 0 && read_count(entry.value, &count)) {
        PROTO_PUSH(memory, stored, numbers, number);
        PROTO_PUSH(memory, stored, numbers, (uint64_t)count);
        return;
    }
    StoredSummaryText *text = PROTO_NEW(memory, StoredSummaryText);
    text->key_number = number;
    text->key = number == 0 ? entry.key : "";
    text->value = entry.value;
    for (size_t i = stored->n_texts - MIN(stored->n_texts, SAME_AS_REACH); i < stored->n_texts;
         i++) {
        if (!text_is_empty(text->value) && text_equal(stored->texts[i]->value, text->value)) {
            text->same_as = (uint32_t)i + 1;
            text->value = "";
        }
    }
    PROTO_PUSH(memory, stored, texts, text);
}

StoredSummaryDelta *summary_encode(arena *memory, const properties *parent, properties ancestor,
                                   properties summary) {
    StoredSummaryDelta *stored = PROTO_NEW(memory, StoredSummaryDelta);
    properties predicted = predict(memory, parent, ancestor, summary);
    for (size_t i = 0; i < summary.count; i++) {
        const char *expected = properties_get(predicted, summary.items[i].key);
        if (expected == NULL || !text_equal(expected, summary.items[i].value)) {
            encode_entry(memory, summary.items[i], stored);
        }
    }
    for (size_t i = 0; i < predicted.count; i++) {
        if (properties_get(summary, predicted.items[i].key) == NULL) {
            encode_absent(memory, predicted.items[i].key, stored);
        }
    }
    return stored;
}

const char *summary_numbered_key(uint64_t number) {
    return number >= 1 && number <= COUNT_OF(numbered_keys) ? numbered_keys[number - 1] : NULL;
}

static status key_of(uint64_t number, const char **out) {
    *out = summary_numbered_key(number);
    REQUIRE(*out != NULL, STORE_DAMAGED, "no summary key has the number %" PRIu64, number);
    return OK;
}

/* An absent key gets a NULL value. */
static status decode_changes(arena *memory, const StoredSummaryDelta *stored, properties *out) {
    REQUIRE(stored->n_numbers % 2 == 0, STORE_DAMAGED, "a summary's numbers are not in pairs");
    size_t count = stored->n_texts + (stored->n_numbers / 2) + stored->n_absent_numbered +
                   stored->n_absent_named;
    property *changes = ARENA_ARRAY(memory, property, count);
    property *next = changes;
    for (size_t i = 0; i < stored->n_texts; i++, next++) {
        const StoredSummaryText *text = stored->texts[i];
        REQUIRE(text->same_as <= i, STORE_DAMAGED, "a summary's value refers to a later one");
        *next = (property){text->key,
                           text->same_as == 0 ? text->value : changes[text->same_as - 1].value};
        TRY(text->key_number == 0 ? OK : key_of(text->key_number, &next->key));
    }
    for (size_t i = 0; i < stored->n_numbers; i += 2, next++) {
        TRY(key_of(stored->numbers[i], &next->key));
        next->value = spell_count(memory, stored->numbers[i + 1]);
    }
    for (size_t i = 0; i < stored->n_absent_numbered; i++, next++) {
        TRY(key_of(stored->absent_numbered[i], &next->key));
    }
    for (size_t i = 0; i < stored->n_absent_named; i++, next++) {
        next->key = stored->absent_named[i];
    }
    *out = properties_from(memory, changes, count);
    return OK;
}

status summary_decode(arena *memory, const properties *parent, properties ancestor,
                      const StoredSummaryDelta *stored, properties *out) {
    properties changes = {0};
    TRY(decode_changes(memory, stored, &changes));
    properties but_for_totals = properties_merge(memory, ancestor, changes);
    *out = properties_merge(memory, predict(memory, parent, ancestor, but_for_totals), changes);
    return OK;
}
