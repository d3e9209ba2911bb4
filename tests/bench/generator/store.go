package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Traffic is the requests of one method to one kind of object, and their bodies' bytes.
type Traffic struct {
	Count int64 `json:"count"`
	Bytes int64 `json:"bytes"`
}

// A Store is a model of S3 and GCS in memory: conditional reads and writes, after a delay.
// It checks no signature.
type Store struct {
	objects Objects
	delay   atomic.Int64

	lock    sync.Mutex
	traffic map[string]Traffic // By "PUT root" and the like.
}

// What one request asks of an object, in either cloud's words.
type operation struct {
	method, name string
	body         []byte
	version      int64 // A write's condition, or the version that a read already has.
	interval     time.Duration
}

type answer struct {
	code    int
	version int64
	body    []byte
}

func (s *Store) count(method, name string, bytes int) {
	s.lock.Lock()
	defer s.lock.Unlock()
	key := method + " " + kindOf(name)
	s.traffic[key] = Traffic{s.traffic[key].Count + 1, s.traffic[key].Bytes + int64(bytes)}
}

func (s *Store) read(asked operation, request *http.Request, header http.Header) answer {
	found, exists := s.objects.get(asked.name)
	switch {
	case !exists:
		return answer{code: http.StatusNotFound}
	case found.version == asked.version:
		return answer{code: http.StatusNotModified, version: found.version}
	case asked.method == "HEAD":
		header.Set("Content-Length", strconv.Itoa(found.size))
		return answer{code: http.StatusOK, version: found.version}
	case len(found.body) != found.size:
		return answer{code: http.StatusGone}
	}
	span, isPart := strings.CutPrefix(request.Header.Get("Range"), "bytes=")
	if !isPart {
		return answer{http.StatusOK, found.version, found.body}
	}
	from, to, _ := strings.Cut(span, "-")
	first, last := must(strconv.Atoi(from)), found.size-1
	if to != "" {
		last = min(last, must(strconv.Atoi(to)))
	}
	if first > last {
		return answer{code: http.StatusRequestedRangeNotSatisfiable}
	}
	header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", first, last, found.size))
	return answer{http.StatusPartialContent, found.version, found.body[first : last+1]}
}

func (s *Store) perform(asked operation, request *http.Request, header http.Header) (made answer) {
	switch asked.method {
	case "PUT":
		outcome, version := s.objects.put(asked.name, asked.body, asked.version, asked.interval)
		codes := [...]int{applied: 200, refused: 412, throttled: 429}
		made = answer{code: codes[outcome], version: version}
		if outcome != applied {
			s.count("REFUSED", asked.name, len(asked.body))
		}
	case "DELETE":
		s.objects.remove(asked.name)
		made = answer{code: http.StatusNoContent}
	default:
		made = s.read(asked, request, header)
	}
	s.count(asked.method, asked.name, len(asked.body)+len(made.body))
	return made
}

func (s *Store) control(reply http.ResponseWriter, request *http.Request) {
	if ms := request.FormValue("delay-ms"); ms != "" {
		s.delay.Store(int64(must(time.ParseDuration(ms + "ms"))))
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	check(json.NewEncoder(reply).Encode(s.traffic))
}

// A request takes effect halfway through its delay, so that writers race as they do across a network.
func (s *Store) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	if request.URL.Path == "/_control" {
		s.control(reply, request)
		return
	}
	arrived, delay := time.Now(), time.Duration(s.delay.Load())
	body, err := readBody(request)
	if err != nil {
		return
	}
	time.Sleep(time.Until(arrived.Add(delay / 2)))
	serve := s.serveS3
	if strings.Contains(request.URL.Path, "/storage/v1/b/") {
		serve = s.serveGcs
	}
	made := serve(request, body, reply.Header())
	if request.Method != "HEAD" {
		reply.Header().Set("Content-Length", strconv.Itoa(len(made.body)))
	}
	sleepUntil(arrived.Add(delay), kindOf(request.URL.Path) == "root")
	reply.WriteHeader(made.code)
	_, _ = reply.Write(made.body) // The client may have given up.
}

// Go's timers are up to a millisecond late, which would count against every commit. The kernel's
// are not, but each takes a thread.
func sleepUntil(end time.Time, isExact bool) {
	if isExact {
		time.Sleep(time.Until(end) - 2*time.Millisecond)
		for left := time.Until(end); left > 0; left = time.Until(end) {
			_ = syscall.Nanosleep(new(syscall.NsecToTimespec(left.Nanoseconds())), nil) // A signal may cut it short.
		}
	}
	time.Sleep(time.Until(end))
}

func readBody(request *http.Request) ([]byte, error) {
	if request.ContentLength < 0 {
		return io.ReadAll(request.Body)
	}
	body := make([]byte, request.ContentLength)
	_, err := io.ReadFull(request.Body, body)
	return body, err
}

// Prints its URL, and serves until its input ends.
func serveStore() {
	store := &Store{traffic: map[string]Traffic{}}
	store.objects.byName, store.objects.current = map[string]*object{}, map[string]*object{}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { check(http.Serve(listener, store)) }()
	fmt.Printf("http://%s\n", listener.Addr())
	must(io.Copy(io.Discard, os.Stdin))
}
