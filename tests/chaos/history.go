package main

import (
	"fmt"
	"math"
)

const (
	groupSizeMax   = 8
	openingBalance = 1000
)

// An Account is what a read shows of one table or model.
type Account struct {
	Count   int   // How many commits it has had, by the server's own numbering.
	Last    int64 // The id of the latest, or 0.
	Balance int
}

// An Outcome is what a client was told of a commit.
type Outcome string

const (
	Acknowledged Outcome = "acknowledged"
	Refused      Outcome = "refused" // Its requirement did not hold.
	Failed       Outcome = "failed"  // Not applied, for a passing reason.
	Unknown      Outcome = "unknown"
)

// A Span is from sending a request to its last answer, in nanoseconds on one steady clock.
type Span struct{ Call, Return int64 }

// A Commit changes two accounts of one group.
type Commit struct {
	Span
	ID       int64
	Accounts [2]int
	// The commit that each account must have had last. An append requires nothing.
	Follows [2]int64
	Amount  int // Moves from the first account to the second.
	Outcome Outcome
}

// A Read shows some accounts of one group, as they were at one moment.
type Read struct {
	Span
	Seen map[int]Account
}

// A History is all that happened to one group of accounts. No commit spans two groups.
type History struct {
	Name    string
	Commits []Commit
	Reads   []Read
	// As a fresh process read them, after every other had been killed.
	Final []Account
	// For a group that takes appends: the ids that each account finally holds, in order.
	Lists [][]int64
}

// An unknown commit may take effect at any time after it was sent.
func (c Commit) end() int64 {
	if c.Outcome == Unknown {
		return math.MaxInt64 - 2 // Before the final read.
	}
	return c.Return
}

func (c Commit) String() string {
	return fmt.Sprintf("%s commit %d on accounts %v", c.Outcome, c.ID, c.Accounts)
}
