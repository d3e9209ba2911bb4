#include "cli/inspect/decoder.h"

const space_use_name space_use_names[USE_COUNT] = {
    [USE_FRAMING] = {"framing", "Headers"},
    [USE_DIRECTORY] = {"directory", "Directory"},
    [USE_METADATA] = {"metadata", "Metadata"},
    [USE_MANIFESTS] = {"manifest_lists", "Manifest lists"},
    [USE_KEYS] = {"idempotency_keys", "Idempotency keys"},
    [USE_BOOKKEEPING] = {"bookkeeping", "Bookkeeping"},
    [USE_UNREADABLE] = {"unreadable", "Unreadable"},
};

static void count_damage(decoder *self, const field *damaged) {
    findings *found = &self->found;
    if (found->damage_count++ < DAMAGE_LISTED_MAX) {
        damage_site site = {damaged->offset,
                            arena_printf(self->memory, "%s: %s", self->part, damaged->damage)};
        ARENA_PUSH(self->memory, found->damage, found->listed_count, site);
    }
}

void decoder_emit(decoder *self, const field *parent, field *next) {
    if (parent != NULL) {
        next->depth = parent->depth + 1;
        self->found.space[parent->use] -= next->size;
    }
    self->found.space[next->use] += next->size;
    if (next->damage != NULL) {
        count_damage(self, next);
    }
    self->sink.take(self->sink.context, next);
}

void decoder_emit_unreadable(decoder *self, const field *parent, slice bytes, const char *damage) {
    decoder_emit(self, parent,
                 &(field){.name = "unreadable",
                          .type = "bytes",
                          .offset = decoder_offset(self, bytes),
                          .size = bytes.size,
                          .use = USE_UNREADABLE,
                          .damage = damage});
}

void decoder_hide(decoder *self, slice part) {
    memset(self->secret + decoder_offset(self, part), true, part.size);
}

slice decoder_visible(const decoder *self, slice part) {
    const uint8_t *marks = self->secret + decoder_offset(self, part);
    const uint8_t *first = memchr(marks, true, part.size);
    return first == NULL ? part : slice_part(part, 0, (size_t)(first - marks));
}

const char *decoder_text(const decoder *self, arena *memory, slice part) {
    slice visible = decoder_visible(self, part);
    char *text = arena_text_from(memory, visible);
    for (size_t i = 0; i < visible.size; i++) {
        if (text[i] == '\0') {
            text[i] = '?';
        }
    }
    text_repair_utf8(text);
    return text;
}
