package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	writersOnGrpcConnection = 128
	drainingWriters         = 32 // More would only run out of time together.
	drainTimeMax            = 10 * time.Minute
)

// An Order is load.py's, which explains its fields.
type Order struct {
	Work      string   `json:"work"`
	Rest      []string `json:"rest"`
	Grpc      []string `json:"grpc"`
	Writers   int      `json:"writers"`
	Seconds   float64  `json:"seconds"`
	Warmup    float64  `json:"warmup"`
	Rate      float64  `json:"rate"`
	Namespace string   `json:"namespace"`
	Tables    []string `json:"tables"`
	Creates   bool     `json:"creates"`
	Filled    int      `json:"filled"`
	Retained  int      `json:"retained"`
	Method    string   `json:"method"`
	Request   []byte   `json:"request"`
}

// A Result is load.py's too.
type Result struct {
	Seconds      float64   `json:"seconds"`
	DrainSeconds float64   `json:"drain_seconds"`
	Ended        []float32 `json:"ended"`
	TookMs       []float32 `json:"took_ms"`
	ByWriter     []int     `json:"by_writer"`
	Conflicts    int       `json:"conflicts"`
	Errors       int       `json:"errors"`
	FirstError   string    `json:"first_error"`
}

func together(writers []*writer, work func(*writer)) {
	var group sync.WaitGroup
	for _, w := range writers {
		group.Go(func() { work(w) })
	}
	group.Wait()
}

// Tells the harness, and waits while it reads its meters or sets the store's delay.
func announce(phase string) {
	fmt.Println(phase)
	must(os.Stdin.Read(make([]byte, 1)))
}

func newWriters(order *Order) (writers []*writer) {
	var connections []*grpcConnection
	for index := range order.Writers {
		if index%writersOnGrpcConnection == 0 {
			connections = nil
			for _, address := range order.Grpc {
				connections = append(connections, dialGrpc(address))
			}
		}
		w := &writer{order: order, index: index, grpc: connections}
		for _, base := range order.Rest {
			w.rest = append(w.rest, newRestConnection(base))
		}
		writers = append(writers, w)
	}
	for index, name := range order.Tables {
		w := writers[index%len(writers)]
		w.tables = append(w.tables, &table{namespace: order.Namespace, name: name})
	}
	return writers
}

func (w *writer) prepare() {
	for _, t := range w.tables {
		open := t.load
		if w.order.Creates {
			open = t.create
		}
		t.start = must(open(w.nextRest()))
		known := t.start
		if w.order.Work == "append-grpc" && w.order.Filled > 0 {
			check(w.appendOverGrpc(t, &known, w.order.Filled))
		}
		for known.sequence < t.start.sequence+int64(w.order.Filled) {
			check(w.appendOverRest(t, &known))
		}
		w.known = append(w.known, known)
	}
}

// Those left without a table of their own join the others'.
func shareTables(writers []*writer, owners int) {
	for _, w := range writers[owners:] {
		owner := writers[w.index%owners]
		owner.shares, w.shares = true, true
		w.tables, w.known = owner.tables, []version{owner.known[0]}
		w.known[0].snapshots = slices.Clone(w.known[0].snapshots)
	}
}

// With a rate, requests are due on a schedule, and a late one's wait counts as its latency.
func (w *writer) work(do func(*writer) error, began time.Time, length time.Duration) {
	for count := 0; ; count++ {
		due := time.Since(began)
		if w.order.Rate > 0 {
			due = time.Duration(float64(count*w.order.Writers+w.index) / w.order.Rate * float64(time.Second))
		}
		if due >= length {
			return
		}
		time.Sleep(time.Until(began.Add(due)))
		err := do(w)
		ended := time.Since(began)
		w.samples = append(w.samples, sample{ended, ended - due, err})
	}
}

// A REST load returns only once the files of every snapshot exist. One that runs out of time has
// still written some.
func (w *writer) drain() (finals []version) {
	for _, t := range w.tables {
		final, err := t.load(w.nextRest())
		for began := time.Now(); err != nil && time.Since(began) < drainTimeMax; time.Sleep(time.Second) {
			log.Printf("loading %s again, after: %v", t.name, err)
			final, err = t.load(w.nextRest())
		}
		finals = append(finals, must(final, err))
	}
	return finals
}

func summarise(writers []*writer, out *Result) {
	for _, w := range writers {
		before := len(out.Ended)
		for _, each := range w.samples {
			switch {
			case each.err == nil:
				out.Ended = append(out.Ended, float32(each.ended.Seconds()))
				out.TookMs = append(out.TookMs, float32(each.took.Seconds()*1000))
			case errors.Is(each.err, errConflict):
				out.Conflicts++
			default:
				if out.Errors++; out.FirstError == "" {
					out.FirstError = each.err.Error()
				}
			}
		}
		out.ByWriter = append(out.ByWriter, len(out.Ended)-before)
	}
}

func runFor(writers []*writer, do func(*writer) error, seconds float64) (took float64) {
	began := time.Now()
	together(writers, func(w *writer) { w.work(do, began, time.Duration(seconds*float64(time.Second))) })
	return time.Since(began).Seconds()
}

func run(order Order) (out Result) {
	writers, do := newWriters(&order), workOf(&order)
	owners := writers[:min(len(writers), len(order.Tables))]
	if order.Creates {
		_, _, err := writers[0].nextRest().send("POST", "namespaces", "", fmt.Appendf(nil, `{"namespace": [%q]}`, order.Namespace))
		check(err)
	}
	together(owners, (*writer).prepare)
	if len(owners) > 0 {
		shareTables(writers, len(owners))
	}
	announce("prepared")
	runFor(writers, do, order.Warmup)
	var warmup Result
	summarise(writers, &warmup)
	out.Errors, out.FirstError = warmup.Errors, warmup.FirstError
	for _, w := range writers {
		w.samples = w.samples[:0]
	}
	announce("warm")
	out.Seconds = runFor(writers, do, order.Seconds)
	ended := time.Now()
	announce("ended")
	var losses atomic.Int64
	turns := make(chan struct{}, drainingWriters)
	together(owners, func(w *writer) {
		turns <- struct{}{}
		defer func() { <-turns }()
		for index, final := range w.drain() {
			if err := w.tables[index].verify(final); err != nil {
				log.Print(err)
				losses.Add(1)
			}
		}
	})
	out.DrainSeconds = time.Since(ended).Seconds()
	if losses.Load() > 0 {
		log.Fatalf("%d tables do not hold what was acknowledged", losses.Load())
	}
	summarise(writers, &out)
	return out
}
