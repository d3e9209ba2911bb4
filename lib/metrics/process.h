/* What the process is and what it uses, under the names that Prometheus's own clients give. */
#pragma once

/* Once, before any confinement. */
void process_metrics_start(const char *component, const char *version);
/* Before each rendering. Calls must not overlap. */
void process_metrics_refresh(void);
