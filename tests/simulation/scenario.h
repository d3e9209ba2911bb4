#pragma once

/* One run, for machine_run: clients work through a storm of faults, and then in a calm. */
void *scenario_run(void *unused);
