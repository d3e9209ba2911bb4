package main

import "testing"

func TestVerifyFindsLostAndDoubledCommits(t *testing.T) {
	for _, each := range []struct {
		name                   string
		doubts, sequence, rows int64
		passes                 bool
	}{
		{"all there", 0, 13, 130, true},
		{"one lost", 0, 12, 120, false},
		{"one doubled", 0, 14, 140, false},
		{"one swapped for another", 0, 13, 131, false},
		{"one in doubt landed", 1, 14, 145, true},
		{"one lost beside one in doubt", 1, 12, 120, false},
	} {
		written := table{start: version{sequence: 10, rows: 100}, commits: 3, rows: 30, doubts: each.doubts}
		if err := written.verify(version{sequence: each.sequence, rows: each.rows}); (err == nil) != each.passes {
			t.Errorf("%s: %v", each.name, err)
		}
	}
}
