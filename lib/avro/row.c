#include "lib/avro/row.h"

#include "lib/avro/binary.h"

/* For the arrays that are kept. Skipped ones take no memory. */
enum { ARRAY_ITEMS_MAX = 65536 };

/* What to do with one of the writer's fields. */
typedef struct {
    const avro_field *wanted; /* NULL to skip it. */
    const avro_plan *nested;
} step;

struct avro_plan {
    const avro_type *written;
    const avro_record *wanted;
    step *steps; /* One for each member of `written`. */
};

static const avro_encoding ENCODINGS[] = {
    [AVRO_BOOLEAN] = AVRO_TYPE_BOOLEAN,    [AVRO_INT] = AVRO_TYPE_INTEGER,
    [AVRO_LONG] = AVRO_TYPE_INTEGER,       [AVRO_STRING] = AVRO_TYPE_BYTES,
    [AVRO_BYTES] = AVRO_TYPE_BYTES,        [AVRO_RECORD] = AVRO_TYPE_RECORD,
    [AVRO_RECORD_ARRAY] = AVRO_TYPE_ARRAY,
};

static bool matches(const avro_member *member, const avro_field *field) {
    if (member->has_id) {
        return member->id == field->id;
    }
    return text_equal(member->name, field->name) ||
           (field->alias != NULL && text_equal(member->name, field->alias));
}

/* T for a union of T and null, in either order. Any other type is returned as it is. */
static const avro_type *without_null(const avro_type *type) {
    if (type->encoding != AVRO_TYPE_UNION) {
        return type;
    }
    const avro_type *only = type;
    size_t count = 0;
    for (size_t i = 0; i < type->member_count; i++) {
        if (type->members[i].type->encoding != AVRO_TYPE_NULL) {
            only = type->members[i].type;
            count++;
        }
    }
    return count == 1 ? only : type;
}

static status plan_step(arena *memory, const avro_type *written, const avro_field *field,
                        step *out) {
    const avro_type *type = without_null(written);
    out->wanted = field;
    if (type->encoding == AVRO_TYPE_NULL && field->optional) {
        return OK;
    }
    REQUIRE(type->encoding == ENCODINGS[field->kind], INVALID_ARGUMENT, "%s has the wrong type",
            field->name);
    if (field->record == NULL) {
        return OK;
    }
    const avro_type *record = field->kind == AVRO_RECORD ? type : type->item;
    return avro_plan_make(memory, record, field->record, &out->nested);
}

static status plan_field(arena *memory, avro_plan *plan, const avro_field *field) {
    bool found = false;
    for (size_t i = 0; i < plan->written->member_count; i++) {
        const avro_member *member = &plan->written->members[i];
        if (matches(member, field)) {
            REQUIRE(!found, INVALID_ARGUMENT, "%s appears twice", field->name);
            found = true;
            TRY(plan_step(memory, member->type, field, &plan->steps[i]));
        }
    }
    REQUIRE(found || field->optional, INVALID_ARGUMENT, "%s (field id %d) is missing", field->name,
            field->id);
    return OK;
}

status avro_plan_make(arena *memory, const avro_type *written, const avro_record *wanted,
                      const avro_plan **out) {
    REQUIRE(written->encoding == AVRO_TYPE_RECORD, INVALID_ARGUMENT, "%s is not a record",
            wanted->name);
    avro_plan *plan = ARENA_NEW(memory, avro_plan);
    *plan = (avro_plan){written, wanted, ARENA_ARRAY(memory, step, written->member_count)};
    for (size_t i = 0; i < wanted->count; i++) {
        TRY(plan_field(memory, plan, &wanted->fields[i]));
    }
    *out = plan;
    return OK;
}

static status count_value(avro_decoder *decoder) {
    REQUIRE(decoder->values_left > 0, LIMIT_EXCEEDED,
            "the file holds too many values for its size");
    decoder->values_left--;
    return OK;
}

/* Replaces a union with the branch that the input chooses. */
static status take_branch(slice *input, const avro_type **type) {
    if ((*type)->encoding != AVRO_TYPE_UNION) {
        return OK;
    }
    int64_t index = 0;
    TRY(avro_take_long(input, &index));
    REQUIRE((uint64_t)index < (*type)->member_count, INVALID_ARGUMENT,
            "a union has no branch %" PRId64, index);
    *type = (*type)->members[index].type;
    return OK;
}

static status skip_value(avro_decoder *decoder, const avro_type *type, size_t depth);

static status skip_items(avro_decoder *decoder, const avro_type *type, size_t depth) {
    for (int64_t left = 0;; left--) {
        if (left == 0) {
            TRY(avro_take_item_count(&decoder->input, &left));
        }
        if (left == 0) {
            return OK;
        }
        if (type->encoding == AVRO_TYPE_MAP) {
            TRY(avro_take_bytes(&decoder->input, &(slice){0}));
        }
        TRY(skip_value(decoder, type->item, depth + 1));
    }
}

static status skip_fields(avro_decoder *decoder, const avro_type *type, size_t depth) {
    for (size_t i = 0; i < type->member_count; i++) {
        TRY(skip_value(decoder, type->members[i].type, depth + 1));
    }
    return OK;
}

static status skip_value(avro_decoder *decoder, const avro_type *type, size_t depth) {
    REQUIRE(depth < AVRO_DEPTH_MAX, LIMIT_EXCEEDED, "values nest more than %d deep",
            AVRO_DEPTH_MAX);
    TRY(count_value(decoder));
    switch (type->encoding) {
    case AVRO_TYPE_NULL:
        break;
    case AVRO_TYPE_BOOLEAN:
        return avro_take_fixed(&decoder->input, 1, &(slice){0});
    case AVRO_TYPE_INTEGER:
    case AVRO_TYPE_ENUM:
        return avro_take_long(&decoder->input, &(int64_t){0});
    case AVRO_TYPE_BYTES:
        return avro_take_bytes(&decoder->input, &(slice){0});
    case AVRO_TYPE_FIXED:
        return avro_take_fixed(&decoder->input, type->size, &(slice){0});
    case AVRO_TYPE_RECORD:
        return skip_fields(decoder, type, depth);
    case AVRO_TYPE_UNION:
        TRY(take_branch(&decoder->input, &type));
        return skip_value(decoder, type, depth + 1);
    case AVRO_TYPE_ARRAY:
    case AVRO_TYPE_MAP:
        return skip_items(decoder, type, depth);
    }
    return OK;
}

static status decode_record(arena *memory, avro_decoder *decoder, const avro_plan *plan,
                            avro_value *row);

static status decode_array(arena *memory, avro_decoder *decoder, const avro_plan *plan,
                           avro_value *out) {
    size_t width = plan->wanted->count;
    avro_value *rows = NULL;
    for (int64_t left = 0;; left--) {
        if (left == 0) {
            TRY(avro_take_item_count(&decoder->input, &left));
        }
        if (left == 0) {
            out->rows = rows;
            return OK;
        }
        REQUIRE((uint64_t)left <= ARRAY_ITEMS_MAX - out->count, LIMIT_EXCEEDED,
                "an array has more than %d items", ARRAY_ITEMS_MAX);
        rows = arena_grow(memory, rows, out->count, width * sizeof *rows);
        TRY(decode_record(memory, decoder, plan, &rows[out->count * width]));
        out->count++;
    }
}

static status decode_scalar(slice *input, const avro_field *field, avro_value *out) {
    if (field->kind == AVRO_BOOLEAN) {
        TRY(avro_take_fixed(input, 1, &out->bytes));
        out->number = out->bytes.data[0];
        REQUIRE(out->number <= 1, INVALID_ARGUMENT, "%s is not a boolean", field->name);
    } else if (ENCODINGS[field->kind] == AVRO_TYPE_INTEGER) {
        TRY(avro_take_long(input, &out->number));
        REQUIRE(field->kind == AVRO_LONG || (out->number >= INT32_MIN && out->number <= INT32_MAX),
                INVALID_ARGUMENT, "%s does not fit in 32 bits", field->name);
    } else {
        TRY(avro_take_bytes(input, &out->bytes));
        REQUIRE(field->kind == AVRO_BYTES || text_is_valid(out->bytes), INVALID_ARGUMENT,
                "%s is not valid text", field->name);
    }
    return OK;
}

static status decode_field(arena *memory, avro_decoder *decoder, const avro_type *type, step how,
                           avro_value *out) {
    TRY(count_value(decoder));
    TRY(take_branch(&decoder->input, &type));
    out->present = type->encoding != AVRO_TYPE_NULL;
    if (!out->present) {
        REQUIRE(how.wanted->optional, INVALID_ARGUMENT, "%s is null", how.wanted->name);
        return OK;
    }
    if (how.nested == NULL) {
        return decode_scalar(&decoder->input, how.wanted, out);
    }
    return how.wanted->kind == AVRO_RECORD
               ? avro_decode_row(memory, decoder, how.nested, &out->rows)
               : decode_array(memory, decoder, how.nested, out);
}

static status decode_record(arena *memory, avro_decoder *decoder, const avro_plan *plan,
                            avro_value *row) {
    TRY(count_value(decoder));
    for (size_t i = 0; i < plan->written->member_count; i++) {
        const avro_type *type = plan->written->members[i].type;
        step how = plan->steps[i];
        if (how.wanted == NULL) {
            TRY(skip_value(decoder, type, 0));
        } else {
            TRY(decode_field(memory, decoder, type, how, &row[how.wanted - plan->wanted->fields]));
        }
    }
    return OK;
}

status avro_decode_row(arena *memory, avro_decoder *decoder, const avro_plan *plan,
                       const avro_value **out) {
    avro_value *row = ARENA_ARRAY(memory, avro_value, plan->wanted->count);
    *out = row;
    return decode_record(memory, decoder, plan, row);
}
