/* A view is always a pointer: it is small and seldom changes, so inlining would save little. */
#include "lib/base/clock.h"
#include "lib/iceberg/view.h"
#include "services/catalog/core/locations.h"
#include "services/catalog/core/relation_steps.h"

static status plan_version(const step_run *run, const StoredEntry *entry, const char *previous_file,
                           uuid seed, plan *out) {
    const ApiViewMetadata *view = out->relation.view;
    out->relation.metadata_location = relation_next_file(
        step_lasting_memory(run), view_metadata_location(view),
        view_metadata_property(view, "write.metadata.path"), previous_file, seed);
    TRY(plan_locations(run, entry, out));
    SCOPED(buffer_release) buffer json = {0};
    view_metadata_render(view, &json);
    TRY(plan_write_file(run, out->relation.metadata_location, buffer_slice(&json), out));
    plan_pointer(run, out);
    return OK;
}

static status plan_create(const step_run *run, const StoredEntry *entry,
                          UNUSED const relation *base, plan *out) {
    const ApiCreateView *in = run->step->change->create_view;
    REQUIRE(in->definition != NULL, INVALID_ARGUMENT, "the view's definition is missing");
    view_context context = {.now_ms = clock_wall_ms(), .seed = uuid_random()};
    context.default_location = step_default_location(run, in->view, context.seed);
    TRY(view_create(step_lasting_memory(run), in->definition, &context, &out->relation.view));
    return plan_version(run, entry, NULL, context.seed, out);
}

status step_create_view(const step_run *run) {
    return step_put_relation(run, RELATION_VIEW, run->step->change->create_view->view, NULL,
                             plan_create);
}

static status plan_register(const step_run *run, const StoredEntry *entry,
                            UNUSED const relation *base, plan *out) {
    TRY(plan_registered_file(run, RELATION_VIEW, entry, run->step->change->register_view, out));
    plan_pointer(run, out);
    return OK;
}

status step_register_view(const step_run *run) {
    const ApiRegisterRelation *in = run->step->change->register_view;
    REQUIRE(!in->overwrite, INVALID_ARGUMENT,
            "a view cannot be overwritten by registering: drop it first");
    return step_put_relation(run, RELATION_VIEW, in->identifier, NULL, plan_register);
}

static status plan_update(const step_run *run, const StoredEntry *entry, const relation *base,
                          plan *out) {
    const ApiUpdateView *in = run->step->change->update_view;
    arena *memory = step_lasting_memory(run);
    TRY(step_may_block(run));
    TRY(read_metadata(&run->access, memory, RELATION_VIEW, base, &out->relation));
    const ApiViewMetadata *old = out->relation.view;
    TRY(view_check_requirements(old, in->requirements, in->n_requirements));
    view_context context = {.now_ms = clock_wall_ms(), .seed = uuid_random()};
    TRY(view_update(memory, old, in->updates, in->n_updates, &context, &out->relation.view));
    return out->relation.view == old
               ? OK
               : plan_version(run, entry, base->metadata_location, context.seed, out);
}

status step_update_view(const step_run *run) {
    const ApiIdentifier *name = run->step->change->update_view->view;
    const StoredEntry *entry = NULL;
    TRY(find_relation(run->current, RELATION_VIEW, name, &entry));
    return step_put_relation(run, RELATION_VIEW, name, entry, plan_update);
}

status step_drop_view(const step_run *run) {
    const StoredEntry *entry = NULL;
    TRY(find_relation(run->current, RELATION_VIEW, run->step->change->drop_view, &entry));
    record_remove(run->memory, run->record, entry->id);
    return OK;
}
