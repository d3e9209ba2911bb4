/* W3C trace context. Growler records no spans, so it passes on the context that it was given.
 *
 * A thread works for one trace at a time, which its log lines name and its gRPC calls carry. */
#pragma once

#include "lib/base/base.h"

#define TRACE_PARENT_HEADER "traceparent"
#define TRACE_STATE_HEADER "tracestate"

/* Immutable. All three are printable ASCII. */
typedef struct {
    const char *id;
    const char *parent; /* The header, in version 00. */
    const char *state;  /* The header, or NULL. */
} trace;

/* The values of a request's two headers. Zeroed at first. */
typedef struct {
    text_list parents;
    text_list states;
} trace_headers;

/* Shown every header of a request, in order, it keeps those two. */
void trace_note_header(arena *memory, trace_headers *seen, slice name, slice value);
/* NULL unless there is exactly one valid `traceparent`. An invalid `tracestate` is dropped. */
const trace *trace_parse(arena *memory, trace_headers seen);
/* A new one, for work that no caller asked for. */
const trace *trace_start(arena *memory);

/* The calling thread's, or NULL. */
const trace *trace_current(void);

/* Makes it the thread's until the end of the enclosing block. It may be NULL. */
#define TRACE_SCOPE(context) SCOPED(trace_swap) const trace *outer_trace_ = trace_swap(context)
const trace *trace_swap(const trace *next);
static inline void trace_swap_at(const trace *const *outer) {
    trace_swap(*outer);
}
