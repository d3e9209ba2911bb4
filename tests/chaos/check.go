package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// Only so that a search ends. One that is cut short is a failure.
const searchTimeMax = 5 * time.Minute

var (
	errLost            = errors.New("lost")
	errDoubled         = errors.New("doubled")
	errHalfApplied     = errors.New("half applied")
	errLanded          = errors.New("applied, against its answer")
	errInvented        = errors.New("never sent")
	errSum             = errors.New("the balances do not keep their sum")
	errNotLinearizable = errors.New("not linearizable")
)

// Check gives every fault in a history, and how many of its unknown commits were applied.
func Check(history History) (landed int, err error) {
	applied, err := audit(history)
	if err == nil {
		err = checkOrder(history, applied)
	}
	for _, commit := range applied {
		if commit.Outcome == Unknown {
			landed++
		}
	}
	if err = errors.Join(err, checkSums(history)); err != nil {
		return landed, fmt.Errorf("%s: %w", history.Name, err)
	}
	return landed, nil
}

// Each transfer names the one before it, so an account's last leads to all that it has had.
func traceBack(sent map[int64]Commit, account int, last int64) (ids []int64) {
	for last != 0 && len(ids) <= len(sent) {
		ids = append(ids, last)
		commit := sent[last]
		last = commit.Follows[max(0, slices.Index(commit.Accounts[:], account))]
	}
	slices.Reverse(ids)
	return ids
}

// audit compares the answers with the final state. It gives the commits that were applied, each
// with the commits that it followed.
func audit(history History) (applied []Commit, err error) {
	sent := map[int64]Commit{}
	for _, commit := range history.Commits {
		sent[commit.ID] = commit
	}
	var faults []error
	predecessors := make([]map[int64]int64, len(history.Final))
	for account, final := range history.Final {
		var ids []int64
		if history.Lists != nil {
			ids = history.Lists[account]
		} else {
			ids = traceBack(sent, account, final.Last)
		}
		if final.Count != len(ids) {
			kind := map[bool]error{true: errDoubled, false: errLost}[final.Count > len(ids)]
			faults = append(faults, fmt.Errorf("account %d has %d versions from %d commits, so one was %w",
				account, final.Count, len(ids), kind))
		}
		predecessors[account] = map[int64]int64{}
		previous := int64(0)
		for _, id := range ids {
			commit, wasSent := sent[id]
			if !wasSent || !slices.Contains(commit.Accounts[:], account) {
				faults = append(faults, fmt.Errorf("commit %d on account %d was %w", id, account, errInvented))
			} else if _, again := predecessors[account][id]; again {
				faults = append(faults, fmt.Errorf("%v was %w", commit, errDoubled))
			}
			predecessors[account][id], previous = previous, id
		}
	}
	for _, commit := range history.Commits {
		first, inFirst := predecessors[commit.Accounts[0]][commit.ID]
		second, inSecond := predecessors[commit.Accounts[1]][commit.ID]
		switch {
		case inFirst != inSecond:
			faults = append(faults, fmt.Errorf("%v was %w", commit, errHalfApplied))
		case !inFirst && commit.Outcome == Acknowledged:
			faults = append(faults, fmt.Errorf("%v was %w", commit, errLost))
		case inFirst && (commit.Outcome == Refused || commit.Outcome == Failed):
			faults = append(faults, fmt.Errorf("%v was %w", commit, errLanded))
		case inFirst:
			commit.Follows = [2]int64{first, second}
			applied = append(applied, commit)
		}
	}
	return applied, errors.Join(faults...)
}

func finalRead(history History) Read {
	read := Read{Span{math.MaxInt64 - 1, math.MaxInt64}, map[int]Account{}}
	for index, account := range history.Final {
		read.Seen[index] = account
	}
	return read
}

func checkSums(history History) error {
	for _, read := range append(slices.Clip(history.Reads), finalRead(history)) {
		sum := 0
		for _, account := range read.Seen {
			sum += account.Balance
		}
		if size := len(history.Final); len(read.Seen) == size && sum != size*openingBalance {
			return fmt.Errorf("%w in %+v", errSum, read)
		}
	}
	return nil
}

type books [groupSizeMax]Account

// The specification: one operation at a time, on one copy of a group.
var oneAtATime = porcupine.Model{
	Init: func() any {
		var opening books
		for i := range opening {
			opening[i].Balance = openingBalance
		}
		return opening
	},
	Step: func(before, input, _ any) (bool, any) {
		state := before.(books)
		if read, isRead := input.(Read); isRead {
			for index, account := range read.Seen {
				if state[index] != account {
					return false, state
				}
			}
			return true, state
		}
		commit := input.(Commit)
		from, to := &state[commit.Accounts[0]], &state[commit.Accounts[1]]
		holds := commit.Follows == [2]int64{from.Last, to.Last}
		if commit.Outcome == Refused {
			return !holds, state
		}
		*from = Account{from.Count + 1, commit.ID, from.Balance - commit.Amount}
		*to = Account{to.Count + 1, commit.ID, to.Balance + commit.Amount}
		return holds, state
	},
}

// A failed or unknown commit that the final state lacks is left out: it never took effect, so a
// read that saw it has no place in any order.
func checkOrder(history History, applied []Commit) error {
	var operations []porcupine.Operation
	add := func(input any, call, end int64) {
		operations = append(operations, porcupine.Operation{Input: input, Call: call, Return: end})
	}
	for _, commit := range applied {
		add(commit, commit.Call, commit.end())
	}
	for _, commit := range history.Commits {
		if commit.Outcome == Refused {
			add(commit, commit.Call, commit.end())
		}
	}
	for _, read := range append(slices.Clip(history.Reads), finalRead(history)) {
		add(read, read.Call, read.Return)
	}
	switch porcupine.CheckOperationsTimeout(oneAtATime, operations, searchTimeMax) {
	case porcupine.Ok:
		return nil
	case porcupine.Illegal:
		return errNotLinearizable
	}
	return fmt.Errorf("Porcupine reached no verdict in %v", searchTimeMax)
}
