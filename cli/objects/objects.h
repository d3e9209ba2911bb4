/* What the commands for namespaces, tables, views, filesets and models share. */
#pragma once

#include "cli/assignments.h"
#include "cli/commands.h"
#include "cli/names.h"
#include "cli/present.h"
#include "protos/growler/v1/catalog.pb-c.h"

#define CALL(self, method, in, out) REMOTE_CALL(self, catalog, method, in, out)

#define NAME_NOTE "NAME is [CATALOG.]NAMESPACE.NAME.\n" QUOTING_NOTE

typedef struct {
    ApiObjectType type;
    /* The names of those directly in a namespace. */
    status (*list)(invocation *self, const ApiObjectName *parent, text_list *out);
    status (*fetch)(invocation *self, const ApiObjectName *name, ApiChangeResult *out);
    /* What follows the name in the JSON. */
    status (*describe)(arena *memory, const ApiChangeResult *found, json_t **out);
    ApiChange *(*update)(invocation *self, const ApiObjectName *name, ApiPropertyChanges *changes);
    ApiChange *(*rename)(invocation *self, const ApiObjectName *name, const ApiObjectName *to);
    text_list detail_keys; /* The columns of `list --details`. */
} object_kind;

/* The flags' values. Each command declares those that it takes. */
typedef struct {
    const object_kind *kind;
    const char *comment;
    const char *location;
    const char *schema_file;
    const char *partition_by;
    const char *dialect;
    const char *aliases;
    bool wants_details;
    bool force;
    bool purge;
    bool overwrite;
    bool external;
} object_options;

static inline const object_options *options_of(const invocation *self) {
    return self->options;
}

#define DETAILS_FLAG(chosen)                                      \
    {                                                             \
        "list", {                                                 \
            "details", NULL, "Loads each, and shows more of it.", \
                .boolean = &(chosen).wants_details                \
        }                                                         \
    }

/* What the first operand names. */
ApiObjectName *objects_named(const invocation *self);

/* A change of this kind, with an empty message in it: NEW_CHANGE(memory, DROP_TABLE, drop_table,
 * ApiDropTable) */
#define NEW_CHANGE(memory, KIND, field, type)              \
    __extension__({                                        \
        ApiChange *change_ = PROTO_NEW(memory, ApiChange); \
        change_->kind_case = API_CHANGE__KIND_##KIND;      \
        change_->field = PROTO_NEW(memory, type);          \
        change_;                                           \
    })

/* Commits to the catalog of `name`. `out` gets the last change's result. */
MUST_USE status objects_commit(invocation *self, const ApiObjectName *name, ApiChange **changes,
                               size_t count, const ApiChangeResult **out);
/* Commits, and presents the object as the change left it. `verb` is such as "Created". */
MUST_USE status objects_apply(invocation *self, const ApiObjectName *name, ApiChange *change,
                              const char *verb);

/* The properties to set, or the keys to remove, among the operands from `first` on. */
MUST_USE status objects_read_changes(const invocation *self, size_t first, bool removes,
                                     ApiPropertyChanges **out);

/* The namespaces below the one that the first operand names, or all. Parents come first. */
MUST_USE status objects_find_namespaces(invocation *self, ApiListNamespacesResponse *out);

/* Actions. */
MUST_USE status objects_list(invocation *self);
MUST_USE status objects_show(invocation *self);
MUST_USE status objects_set(invocation *self);
MUST_USE status objects_unset(invocation *self);
MUST_USE status objects_rename(invocation *self);

/* Defines an object_kind's `list`. */
#define DEFINE_LISTER(function, method)                                                     \
    static status function(invocation *self, const ApiObjectName *parent, text_list *out) { \
        Api##method##Request *in = PROTO_NEW(self->memory, Api##method##Request);           \
        in->catalog = name_catalog(self, parent);                                           \
        PROTO_SET_TEXTS(in, namespace_, PROTO_TEXTS(parent, path));                         \
        do {                                                                                \
            Api##method##Response *page = NULL;                                             \
            TRY(CALL(self, method, in, &page));                                             \
            for (size_t i = 0; i < page->n_names; i++) {                                    \
                ARENA_PUSH(self->memory, out->items, out->count, page->names[i]);           \
            }                                                                               \
            in->page_token = page->next_page_token;                                         \
        } while (!text_is_empty(in->page_token));                                           \
        return OK;                                                                          \
    }
