#include "lib/json/json.h"
#include "tests/fuzz/mutator.h"

enum { TEXT_BYTES_MAX = 256 };

typedef struct {
    json_t *parent;
    const char *key; /* NULL in an array. */
    size_t index;
    json_t *value;
} node;

typedef struct {
    arena *memory;
    random_source *random;
    node *nodes;
    size_t count;
} document;

/* Breadth first, with the list as its queue. The first node is the whole. */
static void list_nodes(document *self, json_t *whole) {
    ARENA_PUSH(self->memory, self->nodes, self->count, (node){.value = whole});
    for (size_t at = 0; at < self->count; at++) {
        json_t *parent = self->nodes[at].value;
        for (size_t i = 0; i < json_array_size(parent); i++) {
            ARENA_PUSH(self->memory, self->nodes, self->count,
                       (node){parent, NULL, i, json_array_get(parent, i)});
        }
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach(parent, key, value) {
            ARENA_PUSH(self->memory, self->nodes, self->count, (node){parent, key, 0, value});
        }
    }
}

static node any_node(document *self) {
    return self->nodes[1 + random_below(self->random, self->count - 1)];
}

static const char *mutated_text(document *self, const char *text) {
    char *copy = ARENA_ARRAY(self->memory, char, TEXT_BYTES_MAX + 1);
    size_t size = strnlen(text, TEXT_BYTES_MAX);
    memcpy(copy, text, size);
    copy[LLVMFuzzerMutate((uint8_t *)copy, size, TEXT_BYTES_MAX)] = '\0';
    text_repair_utf8(copy);
    return copy;
}

static json_t *mutated_value(document *self, const json_t *value) {
    if (json_is_string(value)) {
        return json_string(mutated_text(self, json_string_value(value)));
    }
    if (json_is_boolean(value)) {
        return json_boolean(json_is_false(value));
    }
    return json_is_integer(value) ? json_integer(random_edgy(self->random)) : json_null();
}

static void mutate(document *self) {
    node at = any_node(self);
    node other = any_node(self);
    json_t *next = NULL;
    switch (random_below(self->random, 8)) {
    case 0:
        (void)(at.key != NULL ? json_object_del(at.parent, at.key)
                              : json_array_remove(at.parent, at.index));
        return;
    case 1:
        (void)(at.key != NULL ? json_object_set_new(at.parent, mutated_text(self, ""),
                                                    json_deep_copy(other.value))
                              : json_array_append_new(at.parent, json_deep_copy(at.value)));
        return;
    case 2:
        next = json_deep_copy(other.value);
        break;
    default:
        next = mutated_value(self, at.value);
    }
    (void)(at.key != NULL ? json_object_set_new(at.parent, at.key, next)
                          : json_array_set_new(at.parent, at.index, next));
}

bool mutate_json(arena *memory, random_source *random, slice input, buffer *out) {
    document self = {.memory = memory, .random = random};
    json_t *whole = NULL;
    if (slice_starts_with(input, slice_of_text("{"))) {
        status_release(json_parse(memory, input, &whole));
    }
    if (json_object_size(whole) == 0) {
        return false;
    }
    list_nodes(&self, whole);
    mutate(&self);
    json_append_value(out, whole);
    return true;
}
