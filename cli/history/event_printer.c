#include "cli/history/event_printer.h"

#include <errno.h>

#include "cli/names.h"
#include "lib/proto/proto.h"
#include "lib/proto/to_json.h"

#define ACTION(name) API_OBJECT_ACTION__OBJECT_ACTION_##name

typedef struct {
    const char *cells[EVENT_COLUMN_COUNT];
} row;

static const char *action_word(ApiObjectAction done) {
    return done == ACTION(CREATED)   ? "created"
           : done == ACTION(RENAMED) ? "renamed"
           : done == ACTION(DROPPED) ? "dropped"
                                     : "updated";
}

static const char *type_word(ApiObjectType type) {
    return type == OBJECT_TYPE(MODEL_VERSION) ? "version" : name_of_type(type);
}

/* As the other commands read a name: `sales:europe.orders`. */
static const char *spell(arena *memory, ApiObjectType type, text_list path) {
    if (type == OBJECT_TYPE(MODEL_VERSION) && path.count > 0) {
        text_list model = {path.items, path.count - 1};
        return TEXT_CONCAT(
            memory, name_spell(memory, name_within(memory, OBJECT_TYPE(MODEL), "", model, NULL)),
            ".", path.items[model.count]);
    }
    return name_spell(memory, name_within(memory, type, "", path, NULL));
}

static row row_of(arena *memory, const char *catalog, const ApiEvent *event,
                  const ApiObjectEvent *object) {
    const char *name = object->type == OBJECT_TYPE(CATALOG)
                           ? catalog
                           : spell(memory, object->type, PROTO_TEXTS(object, path));
    if (object->n_previous_path > 0) {
        name = TEXT_CONCAT(memory, spell(memory, object->type, PROTO_TEXTS(object, previous_path)),
                           " -> ", name);
    }
    return (row){{output_time(memory, event->commit_time_ms),
                  text_from_int64(memory, (int64_t)event->position),
                  text_is_empty(event->committer) ? "-" : output_safe(memory, event->committer),
                  action_word(object->action), type_word(object->type), output_safe(memory, name)}};
}

static void print_rows(event_printer *self, const row *rows, size_t count) {
    enum { GAP = 2, LAST = EVENT_COLUMN_COUNT - 1 };
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < LAST; j++) {
            self->widths[j] = MAX(self->widths[j], output_width(rows[i].cells[j]));
        }
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < LAST; j++) {
            const char *cell = rows[i].cells[j];
            printf("%s%*s", cell, (int)(self->widths[j] - output_width(cell)) + GAP, "");
        }
        puts(rows[i].cells[LAST]);
    }
}

static void print_for_people(event_printer *self, ApiEvent *const *events, size_t count) {
    SCOPED(arena_release) arena scratch = {0};
    row *rows = NULL;
    size_t row_count = 0;
    if (!self->has_headings && count > 0) {
        /* One is as wide as its longest word, which may come only later. */
        ARENA_PUSH(&scratch, rows, row_count,
                   (row){{"TIME", "POSITION", "COMMITTER", "ACTION", "TYPE     ", "OBJECT"}});
        self->has_headings = true;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < events[i]->n_objects; j++) {
            ARENA_PUSH(&scratch, rows, row_count,
                       row_of(&scratch, self->catalog, events[i], events[i]->objects[j]));
        }
    }
    print_rows(self, rows, row_count);
}

status print_events(event_printer *self, ApiEvent *const *events, size_t count) {
    if (self->wants_json) {
        for (size_t i = 0; i < count; i++) {
            print_json_line(proto_to_json(&events[i]->base));
        }
    } else {
        print_for_people(self, events, count);
    }
    REQUIRE(fflush(stdout) == 0, INTERNAL, "cannot write the output: %s", strerror(errno));
    return OK;
}
