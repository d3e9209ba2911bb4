/* What the steps on tables and on views have in common. */
#pragma once

#include "services/catalog/core/step.h"

/* The location for a new one that names none, in lasting memory. */
const char *step_default_location(const step_run *run, const ApiIdentifier *name, uuid seed);

/* Plans and records a version, of a new table or view if `entry` is NULL. */
MUST_USE status step_put_relation(const step_run *run, relation_kind kind,
                                  const ApiIdentifier *name, const StoredEntry *entry,
                                  planner make);

/* For planners. Finds the locations of the metadata in the plan, and checks them and the file that
 * it is to have unless they are where `entry` already is. */
MUST_USE status plan_locations(const step_run *run, const StoredEntry *entry, plan *out);
/* Checks a file that the request names, and the step's plan is about to read. */
MUST_USE status plan_may_read(const step_run *run, const StoredEntry *entry, const char *url);
/* Reads the file to register. */
MUST_USE status plan_registered_file(const step_run *run, relation_kind kind,
                                     const StoredEntry *entry, const ApiRegisterRelation *in,
                                     plan *out);
/* Writes a file that must exist before the record does. */
MUST_USE status plan_write_file(const step_run *run, const char *url, slice bytes, plan *out);
/* Makes the version a pointer to the plan's file. */
void plan_pointer(const step_run *run, plan *out);
