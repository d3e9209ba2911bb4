package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	sharedBanks, accountsInSharedBank = 24, 6
	listsOfEachKind                   = 4

	// Lists grow for good, so their clients go slowly.
	appendPauseMax  = time.Second
	failurePauseMax = 100 * time.Millisecond
	retryTimeMax    = 8 * time.Second
)

// The reasons that the faults may cause. Any other, such as STORE_DAMAGED, is a fault in Growler.
var outcomeOfReason = map[string]Outcome{
	"REQUIREMENT_FAILED":   Refused,
	"COMMIT_STATE_UNKNOWN": Unknown,
	"CANCELLED":            Failed,
	"DEADLINE_EXCEEDED":    Failed,
	"OVERLOADED":           Failed,
	"CONTENDED":            Failed,
	"SERVICE_UNAVAILABLE":  Failed,
	"STORAGE_UNAVAILABLE":  Failed,
	"STORAGE_THROTTLED":    Failed,
	notConnected:           Failed,
}

// A Load is the clients of every group, who record what they are told.
type Load struct {
	cluster *Cluster
	tally   *Tally
	groups  []*Group
	began   time.Time
	lastID  atomic.Int64
}

// Clients that share a group conflict. Those with a bank to themselves fill the batches.
func newLoad(cluster *Cluster, tally *Tally) *Load {
	load := &Load{cluster: cluster, tally: tally, began: time.Now()}
	idle := cluster.options.clients
	add := func(kind Kind, size, clients int) {
		load.groups = append(load.groups, newGroup(kind, len(load.groups), size, clients))
		idle -= clients
	}
	for range sharedBanks {
		add(Bank, accountsInSharedBank, 2)
	}
	for range listsOfEachKind {
		add(Tables, 2, 3)
		add(Models, 2, 3)
	}
	for idle > 0 {
		add(Bank, 2, 1)
	}
	return load
}

func (l *Load) now() int64 { return int64(time.Since(l.began)) }

// A version 7 UUID, whose time tells the server whether it may have forgotten the request.
func newRequestID() string {
	ms := time.Now().UnixMilli()
	return fmt.Sprintf("%08x-%04x-7%03x-8%03x-%012x", ms>>16, ms&0xffff, rand.N(1<<12), rand.N(1<<12), rand.Int64N(1<<48))
}

func (l *Load) outcomeOf(err error) Outcome {
	if err == nil {
		return Acknowledged
	}
	refusal, hasReason := errors.AsType[Refusal](err)
	if !hasReason {
		l.tally.Count("errors: no answer")
		return Unknown
	}
	l.tally.Count("errors: " + refusal.Reason)
	if strings.Contains(err.Error(), "the commit was forwarded") {
		l.tally.Count("errors: forwarded, and in doubt")
	}
	outcome, expected := outcomeOfReason[refusal.Reason]
	if !expected {
		l.tally.Fault("a client was told %w", err)
		return Unknown
	}
	return outcome
}

// A sender sends one commit, each time with the same bytes.
type sender func(Catalog) (replayed bool, err error)

// With a request id, a client may ask any replica again. A failure of that says nothing of the
// earlier attempt.
func (l *Load) settle(send sender, pick func() Catalog) Outcome {
	for end := time.Now().Add(retryTimeMax); time.Now().Before(end); time.Sleep(rand.N(failurePauseMax)) {
		replayed, err := send(pick())
		if replayed {
			l.tally.Count("retries: unknown commits found applied")
		}
		if outcome := l.outcomeOf(err); outcome == Acknowledged || outcome == Refused {
			return outcome
		}
	}
	return Unknown
}

func (l *Load) repeat(commit Commit, send sender, catalog Catalog) {
	replayed, err := send(catalog)
	if outcome := l.outcomeOf(err); replayed {
		l.tally.Count("retries: acknowledged commits replayed")
	} else if outcome == Acknowledged || outcome == Refused {
		l.tally.Fault("%v was run again under its request id, and %s", commit, outcome)
	}
}

func (l *Load) commit(group *Group, pick func() Catalog) Outcome {
	group.lock.Lock()
	view := group.view
	group.lock.Unlock()
	commit := Commit{ID: l.lastID.Add(1), Accounts: [2]int(rand.Perm(group.size))}
	if group.kind == Bank {
		commit.Follows = [2]int64{view[commit.Accounts[0]].Last, view[commit.Accounts[1]].Last}
		commit.Amount = 1 + rand.N(100)
	}
	key, style := "", "without a request id"
	if group.kind == Tables || chance(50) {
		key, style = newRequestID(), "with a request id"
	}
	var send sender
	overRest := group.kind == Bank && chance(1)
	if overRest {
		style = "REST " + style
		request := group.restTransfer(commit, view)
		send = func(catalog Catalog) (bool, error) {
			return false, catalog.Rest("transactions/commit", key, request, nil)
		}
	} else {
		style = "gRPC " + style
		request := object{"changes": group.grpcChanges(commit, view), "requestId": key}
		send = func(catalog Catalog) (bool, error) {
			var reply struct{ Replayed bool }
			err := catalog.Call("Commit", request, &reply)
			return reply.Replayed, err
		}
	}

	first := pick()
	commit.Call = l.now()
	_, err := send(first)
	if commit.Outcome = l.outcomeOf(err); commit.Outcome == Unknown && key != "" {
		commit.Outcome = l.settle(send, pick)
	}
	commit.Return = l.now()
	group.noteCommit(commit, view)
	l.tally.Count("commits " + string(commit.Outcome))
	if commit.Outcome == Acknowledged {
		l.tally.Count("commits acknowledged: " + style)
		l.tally.Count("commits acknowledged: on " + string(group.kind))
		if key != "" && !overRest && chance(5) {
			l.repeat(commit, send, l.cluster.AnyCatalog())
		}
	}
	return commit.Outcome
}

func (l *Load) read(group *Group, catalog Catalog, whole bool) {
	read, style := Read{Span: Span{Call: l.now()}, Seen: map[int]Account{}}, "one account"
	var err error
	switch account := rand.N(group.size); {
	case group.kind == Bank && whole:
		style = "a whole bank"
		read.Seen, err = group.readAll(catalog)
	case group.kind == Bank && chance(5):
		style = "one account over REST"
		read.Seen[account], err = group.readOneOverRest(catalog, account)
	default:
		read.Seen[account], err = group.readOne(catalog, account)
	}
	read.Return = l.now()
	if l.outcomeOf(err) == Acknowledged {
		group.noteRead(read)
		l.tally.Count("reads: " + style)
	}
}

func (g *Group) noteCommit(commit Commit, view books) {
	g.lock.Lock()
	defer g.lock.Unlock()
	g.history.Commits = append(g.history.Commits, commit)
	if commit.Outcome == Acknowledged {
		for side, account := range commit.Accounts {
			g.learn(account, commit.after(view, side))
		}
	}
}

func (g *Group) noteRead(read Read) {
	g.lock.Lock()
	defer g.lock.Unlock()
	g.history.Reads = append(g.history.Reads, read)
	for index, account := range read.Seen {
		g.learn(index, account)
	}
}

func (g *Group) learn(index int, account Account) {
	if account.Count > g.view[index].Count {
		g.view[index] = account
	}
}

// step makes one commit, and perhaps a read.
func (l *Load) step(group *Group) {
	outcome := l.commit(group, l.cluster.CatalogForCommit)
	if outcome == Failed || outcome == Unknown {
		time.Sleep(rand.N(failurePauseMax))
	}
	if behind := outcome == Refused && (group.clients == 1 || chance(30)); behind || chance(15) {
		l.read(group, l.cluster.AnyCatalog(), behind || chance(30))
	}
}

// Run returns once `ctx` has ended and every client has its last answer.
func (l *Load) Run(ctx context.Context) {
	var clients sync.WaitGroup
	for _, group := range l.groups {
		for range group.clients {
			clients.Go(func() {
				for ctx.Err() == nil {
					l.step(group)
					if group.kind != Bank {
						rest(ctx, 0, appendPauseMax)
					}
				}
			})
		}
	}
	clients.Wait()
}
