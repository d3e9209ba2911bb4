package main

import (
	"errors"
	"slices"
	"testing"
)

// Commit 4 is answered "unknown" and lands after a read has missed it. Commit 5 never lands.
func transfers() History {
	return History{
		Commits: []Commit{
			{Span{10, 19}, 1, [2]int{0, 1}, [2]int64{0, 0}, 5, Acknowledged},
			{Span{20, 29}, 2, [2]int{1, 2}, [2]int64{0, 0}, 9, Refused},
			{Span{30, 39}, 3, [2]int{1, 2}, [2]int64{1, 0}, 7, Acknowledged},
			{Span{40, 49}, 4, [2]int{2, 0}, [2]int64{3, 1}, 1, Unknown},
			{Span{40, 49}, 5, [2]int{2, 1}, [2]int64{3, 3}, 2, Unknown},
			{Span{40, 49}, 6, [2]int{0, 1}, [2]int64{1, 3}, 3, Failed},
		},
		Reads: []Read{
			{Span{50, 59}, map[int]Account{0: {1, 1, 995}, 1: {2, 3, 998}, 2: {1, 3, 1007}}},
			{Span{60, 69}, map[int]Account{0: {2, 4, 996}}},
		},
		Final: []Account{{2, 4, 996}, {2, 3, 998}, {2, 4, 1006}},
	}
}

// Commits 2 and 3 overlap, so they may land in either order.
func appends() History {
	return History{
		Commits: []Commit{
			{Span: Span{10, 19}, ID: 1, Accounts: [2]int{0, 1}, Outcome: Acknowledged},
			{Span: Span{20, 29}, ID: 2, Accounts: [2]int{0, 1}, Outcome: Acknowledged},
			{Span: Span{25, 39}, ID: 3, Accounts: [2]int{0, 1}, Outcome: Acknowledged},
			{Span: Span{40, 49}, ID: 4, Accounts: [2]int{0, 1}, Outcome: Unknown},
		},
	}
}

func ending(first, second []int64) func(*History) {
	return func(h *History) {
		h.Lists = [][]int64{first, second}
		for _, list := range h.Lists {
			h.Final = append(h.Final, Account{len(list), list[len(list)-1], openingBalance})
		}
	}
}

func bothEnding(list ...int64) func(*History) { return ending(list, list) }

func reading(call int64, seen map[int]Account) func(*History) {
	return func(h *History) { h.Reads = append(h.Reads, Read{Span{call, call + 1}, seen}) }
}

func TestSoundHistoriesPass(t *testing.T) {
	if landed, err := Check(transfers()); landed != 1 || err != nil {
		t.Errorf("transfers: %d landed, %v", landed, err)
	}
	for _, list := range [][]int64{{1, 2, 3}, {1, 3, 2}, {1, 2, 3, 4}} {
		history := appends()
		bothEnding(list...)(&history)
		if landed, err := Check(history); landed != len(list)-3 || err != nil {
			t.Errorf("appends %v: %d landed, %v", list, landed, err)
		}
	}
}

func TestEachFaultIsRejected(t *testing.T) {
	opening := Account{Balance: openingBalance}
	for name, test := range map[string]struct {
		base  func() History
		spoil func(*History)
		want  error
	}{
		"a lost transfer": {transfers, func(h *History) {
			h.Final = []Account{{1, 1, 995}, {1, 1, 1005}, opening}
		}, errLost},
		"two transfers on one version": {transfers, func(h *History) {
			h.Commits[4].Outcome = Acknowledged
		}, errLost},
		"a doubled transfer": {transfers, func(h *History) { h.Final[1].Count++ }, errDoubled},
		"a half-applied transfer": {transfers, func(h *History) {
			h.Final[2] = Account{1, 3, 1007}
		}, errHalfApplied},
		"a failed transfer that landed":  {transfers, func(h *History) { h.Commits[3].Outcome = Failed }, errLanded},
		"a refused transfer that landed": {transfers, func(h *History) { h.Commits[3].Outcome = Refused }, errLanded},
		"a transfer that nobody sent": {transfers, func(h *History) {
			h.Commits = slices.Delete(h.Commits, 3, 4)
		}, errInvented},
		"a refusal on a stale state": {transfers, func(h *History) {
			h.Commits[1].Follows = [2]int64{1, 0}
		}, errNotLinearizable},
		"a stale read":           {transfers, reading(21, map[int]Account{0: opening}), errNotLinearizable},
		"a read that goes back":  {transfers, reading(70, map[int]Account{2: {1, 3, 1007}}), errNotLinearizable},
		"a read of the future":   {transfers, reading(35, map[int]Account{0: {2, 4, 996}}), errNotLinearizable},
		"a read of what is lost": {transfers, reading(50, map[int]Account{1: {3, 5, 1000}}), errNotLinearizable},
		"a read of half a transfer": {
			transfers, reading(15, map[int]Account{0: {1, 1, 995}, 1: opening, 2: opening}), errSum},

		"a lost append":               {appends, bothEnding(1, 3), errLost},
		"a doubled append":            {appends, bothEnding(1, 2, 3, 2), errDoubled},
		"a doubled unknown append":    {appends, bothEnding(1, 2, 3, 4, 4), errDoubled},
		"a half-applied append":       {appends, ending([]int64{1, 2, 3, 4}, []int64{1, 2, 3}), errHalfApplied},
		"appends against their times": {appends, bothEnding(2, 1, 3), errNotLinearizable},
		"appends in two orders":       {appends, ending([]int64{1, 2, 3}, []int64{1, 3, 2}), errNotLinearizable},
	} {
		t.Run(name, func(t *testing.T) {
			history := test.base()
			test.spoil(&history)
			if _, err := Check(history); !errors.Is(err, test.want) {
				t.Errorf("got %v, want %v", err, test.want)
			}
		})
	}
}
