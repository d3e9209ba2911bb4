package main

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

// A Tally counts what a run has met, and keeps the faults that it has found in the product.
type Tally struct {
	lock   sync.Mutex
	counts map[string]int
	faults []error
}

func newTally() *Tally { return &Tally{counts: map[string]int{}} }

func (t *Tally) Add(name string, amount int) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.counts[name] += amount
}

func (t *Tally) Count(name string) { t.Add(name, 1) }

func (t *Tally) Fault(format string, arguments ...any) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.faults = append(t.faults, fmt.Errorf(format, arguments...))
}

func (t *Tally) Faults() []error {
	t.lock.Lock()
	defer t.lock.Unlock()
	return slices.Clone(t.faults)
}

// Unmet describes the counts that are below their goals.
func (t *Tally) Unmet(goals map[string]int) (unmet []string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	for _, name := range slices.Sorted(maps.Keys(goals)) {
		if t.counts[name] < goals[name] {
			unmet = append(unmet, fmt.Sprintf("%s (%d of %d)", name, t.counts[name], goals[name]))
		}
	}
	return unmet
}

func (t *Tally) Print() {
	t.lock.Lock()
	defer t.lock.Unlock()
	for _, name := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Printf("%9d  %s\n", t.counts[name], name)
	}
}
