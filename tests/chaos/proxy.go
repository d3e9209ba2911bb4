package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A Proxy stands between Growler and MinIO. It does only what S3 or a network may do: above all,
// a write that is answered 409 or SlowDown never lands.
type Proxy struct {
	Endpoint string
	Faulty   atomic.Bool

	upstream  string
	transport http.Transport
	tally     *Tally
	observer  *Observer
	rootGate  sync.RWMutex // Writes of a root pass it side by side, unless one is being held back.
	rootTurn  sync.Mutex   // Requests that meet at an object in MinIO wait by sleeping, and for long.
	forwards  atomic.Int64 // Requests that MinIO has yet to answer, with those that are held back.
}

type relay struct {
	*Proxy
	writer  http.ResponseWriter
	request *http.Request
	body    []byte
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

// The odds are in 1,000 requests, and three times that for the write of a root. A fault without
// `writes` strikes any request.
var faults = []struct {
	name   string
	odds   int
	writes bool
	strike func(relay)
}{
	{"503 SlowDown", 4, false, func(r relay) { r.refuse(503, "SlowDown") }},
	{"500", 5, false, func(r relay) { r.refuse(500, "InternalError") }},
	{"reset", 5, false, relay.reset},
	{"reply lost", 10, false, func(r relay) { r.forward(); r.reset() }},
	{"reply cut short", 5, false, relay.cutShort},
	{"reply delayed", 10, false, func(r relay) {
		reply := r.forward()
		time.Sleep(rand.N(300 * time.Millisecond))
		r.send(reply)
	}},
	{"request delayed", 10, false, func(r relay) {
		time.Sleep(rand.N(300 * time.Millisecond))
		r.send(r.forward())
	}},
	{"409", 10, true, func(r relay) { r.refuse(409, "ConditionalRequestConflict") }},
	{"500 after the write", 15, true, func(r relay) { r.forward(); r.refuse(500, "InternalError") }},
	{"write held back", 15, true, relay.holdBack},
	{"write straggling", 10, true, relay.straggle},
}

func newProxy(upstream string, observer *Observer, tally *Tally) *Proxy {
	listener := must(net.Listen("tcp", loopback(0)))
	proxy := &Proxy{Endpoint: "http://" + listener.Addr().String(), upstream: upstream, observer: observer, tally: tally}
	proxy.transport.MaxIdleConnsPerHost = 100
	proxy.transport.DisableCompression = true
	go func() { check(http.Serve(listener, proxy)) }()
	return proxy
}

func (p *Proxy) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	p.forwards.Add(1)
	defer p.forwards.Add(-1)
	body, err := io.ReadAll(request.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // Its sender was killed.
	}
	r := relay{p, writer, request, body}
	writes := request.Method == "PUT" || request.Method == "DELETE"
	roll := rand.N(1000)
	if r.writesRoot() {
		roll /= 3
	}
	for _, fault := range faults {
		if roll -= fault.odds; roll < 0 {
			if p.Faulty.Load() && (writes || !fault.writes) {
				p.tally.Count("faults: " + fault.name)
				fault.strike(r)
				return
			}
			break
		}
	}
	r.send(r.forward())
}

// Drain waits until nothing more can land.
func (p *Proxy) Drain() {
	persist("draining the proxy", func() bool { return p.forwards.Load() == 0 })
}

func (r relay) writesRoot() bool {
	return r.request.Method == "PUT" && strings.HasSuffix(r.request.URL.Path, "/root")
}

func (r relay) forward() answer {
	if r.writesRoot() {
		r.rootGate.RLock()
		defer r.rootGate.RUnlock()
	}
	return r.forwardNow()
}

// The request goes on although its sender has gone. Its Host stays, as the signature covers it.
func (r relay) forwardNow() answer {
	request := must(http.NewRequest(r.request.Method, r.upstream+r.request.RequestURI, bytes.NewReader(r.body)))
	request.Header, request.Host = r.request.Header, r.request.Host
	if strings.HasSuffix(r.request.URL.Path, "/root") {
		r.rootTurn.Lock()
		defer r.rootTurn.Unlock()
	}
	response, err := r.transport.RoundTrip(request)
	var body []byte
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	if err != nil { // MinIO may close a connection on refusing a write that it has not read.
		r.tally.Count("store: no answer from MinIO")
		return errorAnswer(500, "InternalError")
	}
	r.observer.Note(r.request.Method, r.request.URL.Path, r.body, response.StatusCode)
	return answer{response.StatusCode, response.Header, body}
}

func errorAnswer(status int, code string) answer {
	return answer{status, nil, fmt.Appendf(nil, "<Error><Code>%s</Code></Error>", code)}
}

func (r relay) send(reply answer) {
	r.writer.Header().Set("Content-Length", fmt.Sprint(len(reply.body)))
	maps.Copy(r.writer.Header(), reply.header)
	r.writer.WriteHeader(reply.status)
	_, _ = r.writer.Write(reply.body)
	_ = http.NewResponseController(r.writer).Flush()
}

func (r relay) refuse(status int, code string) { r.send(errorAnswer(status, code)) }

func (r relay) reset() {
	if connection, _, err := http.NewResponseController(r.writer).Hijack(); err == nil {
		_ = connection.(*net.TCPConn).SetLinger(0)
		_ = connection.Close()
	}
}

func (r relay) cutShort() {
	reply := r.forward()
	reply.body = reply.body[:len(reply.body)/2]
	r.send(reply)
	r.reset()
}

// giveUp leaves the sender in doubt, and free to send something else.
func (r relay) giveUp() {
	if chance(50) {
		r.reset()
	} else {
		r.writer.Header().Set("Connection", "close")
		r.refuse(500, "InternalError")
	}
}

func (r relay) countIfLate(reply answer) {
	if reply.status == 200 && r.writesRoot() {
		r.tally.Count("store: root writes that landed after their sender had given up")
	}
}

// The write lands late, and before any that follows. So its sender finds the root unchanged, sends
// it again, and is refused because of the first copy.
func (r relay) holdBack() {
	if r.writesRoot() {
		r.rootGate.Lock()
		defer r.rootGate.Unlock()
	}
	r.giveUp()
	time.Sleep(rand.N(150 * time.Millisecond))
	r.countIfLate(r.forwardNow())
}

// The write arrives when the world has moved on.
func (r relay) straggle() {
	r.giveUp()
	time.Sleep(rand.N(3 * time.Second))
	r.countIfLate(r.forward())
}
