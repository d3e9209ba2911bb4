#include "lib/state/event.h"

#include "lib/proto/proto.h"

ApiObjectType object_type_of(const StoredEntry *entry) {
    switch (entry == NULL ? STORED_ENTRY__KIND__NOT_SET : entry->kind_case) {
    case STORED_ENTRY__KIND_CATALOG:
        return API_OBJECT_TYPE__OBJECT_TYPE_CATALOG;
    case STORED_ENTRY__KIND_NAMESPACE:
        return API_OBJECT_TYPE__OBJECT_TYPE_NAMESPACE;
    case STORED_ENTRY__KIND_TABLE:
        return API_OBJECT_TYPE__OBJECT_TYPE_TABLE;
    case STORED_ENTRY__KIND_VIEW:
        return API_OBJECT_TYPE__OBJECT_TYPE_VIEW;
    case STORED_ENTRY__KIND_FILESET:
        return API_OBJECT_TYPE__OBJECT_TYPE_FILESET;
    case STORED_ENTRY__KIND_MODEL:
        return API_OBJECT_TYPE__OBJECT_TYPE_MODEL;
    case STORED_ENTRY__KIND_MODEL_VERSION:
        return API_OBJECT_TYPE__OBJECT_TYPE_MODEL_VERSION;
    default:
        return API_OBJECT_TYPE__OBJECT_TYPE_UNSPECIFIED;
    }
}

static ApiObjectAction action_between(const StoredEntry *old, const StoredEntry *next) {
    if (next == NULL || (next->kind_case == STORED_ENTRY__KIND_CATALOG && next->catalog->dropped)) {
        return API_OBJECT_ACTION__OBJECT_ACTION_DROPPED;
    }
    if (old == NULL) {
        return API_OBJECT_ACTION__OBJECT_ACTION_CREATED;
    }
    return old->parent_id == next->parent_id && text_equal(old->name, next->name)
               ? API_OBJECT_ACTION__OBJECT_ACTION_UPDATED
               : API_OBJECT_ACTION__OBJECT_ACTION_RENAMED;
}

typedef struct {
    arena *memory;
    const directory *before;
    const state *after;
    tree told; /* The ids that the event has. */
    ApiEvent *event;
} telling;

static void tell(telling *story, uint64_t id) {
    const StoredEntry *old = directory_get(story->before, id);
    const StoredEntry *current = directory_get(&story->after->entries, id);
    const StoredEntry *latest = current != NULL ? current : old;
    if (object_type_of(latest) == API_OBJECT_TYPE__OBJECT_TYPE_UNSPECIFIED ||
        tree_get(story->told, TREE_KEY(id)) != NULL) {
        return;
    }
    tree_put(&story->told, TREE_KEY(id), latest);

    ApiObjectEvent *object = PROTO_NEW(story->memory, ApiObjectEvent);
    object->type = object_type_of(latest);
    object->id = id;
    object->action = action_between(old, current);
    text_list path = directory_path(
        story->memory, current != NULL ? &story->after->entries : story->before, latest);
    PROTO_SET_TEXTS(object, path, path);
    if (object->action == API_OBJECT_ACTION__OBJECT_ACTION_RENAMED) {
        path = directory_path(story->memory, story->before, old);
        PROTO_SET_TEXTS(object, previous_path, path);
    }
    const relation_head *version = state_head(story->after, id);
    if (version != NULL) {
        object->metadata_location = version->metadata_location;
    }
    PROTO_PUSH(story->memory, story->event, objects, object);
}

static void destroy(void *block) {
    event *told = block;
    shared_release(told->shown);
    directory_release(&told->before);
    directory_release(&told->after);
}

const event *event_of(const directory *before, const state *after, const StoredRecord *record,
                      int64_t time_ms) {
    SCOPED(arena_release) arena scratch = {0};
    telling story = {&scratch, before, after, {0}, PROTO_NEW(&scratch, ApiEvent)};
    story.event->position = after->position;
    story.event->commit_time_ms = time_ms;
    story.event->committer = record->committer;
    for (size_t i = 0; i < record->n_directory; i++) {
        const StoredDirectoryChange *change = record->directory[i];
        tell(&story, change->kind_case == STORED_DIRECTORY_CHANGE__KIND_PUT ? change->put->id
                                                                            : change->remove_id);
    }
    for (size_t i = 0; i < record->n_versions; i++) {
        tell(&story, record->versions[i]->entry_id);
    }
    tree_release(&story.told);
    if (story.event->n_objects == 0) {
        return NULL;
    }
    event *told = shared_new(sizeof *told, destroy);
    told->shown = PROTO_SHARE(story.event);
    told->before.by_id = tree_copy(before->by_id);
    told->after.by_id = tree_copy(after->entries.by_id);
    return told;
}
