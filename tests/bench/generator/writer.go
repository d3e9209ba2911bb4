package main

import (
	"errors"
	"fmt"
	"log"
	"sync"
	"time"
)

// A writer is one client, with one request under way at a time. It takes its tables in turn, and
// sends each request to the next server.
type writer struct {
	order  *Order
	index  int
	rest   []*restConnection
	grpc   []*grpcConnection
	tables []*table
	known  []version // Of each table.
	shares bool      // Whether others write to its tables too.
	turn   int
	sent   int

	samples []sample
}

type sample struct {
	ended, took time.Duration // Since the run began, and since the request was due.
	err         error
}

func (w *writer) nextRest() *restConnection {
	w.sent++
	return w.rest[(w.index+w.sent)%len(w.rest)]
}

func (w *writer) nextGrpc() *grpcConnection {
	w.sent++
	return w.grpc[(w.index+w.sent)%len(w.grpc)]
}

func (w *writer) nextTable() (*table, *version) {
	w.turn++
	at := w.turn % len(w.tables)
	return w.tables[at], &w.known[at]
}

// After a failure a writer loads the table again, as an engine does.
func (w *writer) append(overGrpc bool) error {
	t, known := w.nextTable()
	var err error
	if overGrpc {
		err = w.appendOverGrpc(t, known, 1)
	} else {
		err = w.appendOverRest(t, known)
	}
	if err != nil && !errors.Is(err, errConflict) {
		t.doubt()
		w.shares = true
	}
	if err != nil && !overGrpc {
		if fresh, failure := t.load(w.nextRest()); failure == nil {
			*known = fresh
		}
	}
	return err
}

// The protocol that spends one conditional write on each commit, at its best: its writers queue in
// one process, so none loses a race, and the object is only a counter.
type baseline struct {
	lock    sync.Mutex
	store   *restConnection
	version string
	commits int
}

func (b *baseline) commit(*writer) error {
	b.lock.Lock()
	defer b.lock.Unlock()
	condition := "If-None-Match: *\r\n"
	if b.version != "" {
		condition = "If-Match: " + b.version + "\r\n"
	}
	response, _, err := b.store.send("PUT", "root", condition, fmt.Append(nil, b.commits+1))
	if err == nil {
		b.version = response.Header.Get("Etag")
		b.commits++
	}
	return err
}

func workOf(order *Order) func(*writer) error {
	switch order.Work {
	case "append-grpc", "append-rest":
		return func(w *writer) error { return w.append(order.Work == "append-grpc") }
	case "load":
		return func(w *writer) error {
			t, _ := w.nextTable()
			_, _, err := w.nextRest().send("GET", t.path(), "", nil)
			return err
		}
	case "call":
		return func(w *writer) error {
			_, err := w.nextGrpc().call(order.Method, order.Request)
			return err
		}
	case "baseline":
		return (&baseline{store: newRestConnection(order.Rest[0])}).commit
	}
	log.Fatalf("no such work: %q", order.Work)
	return nil
}
