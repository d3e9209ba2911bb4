package main

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// A run writes more table files than memory holds, and only a table's latest are read again.
const keptFilesInFolder = 16

type object struct {
	body    []byte // Nil for a table file that has been let go.
	size    int
	version int64
	written time.Time
}

// Objects is what the store holds, by "bucket/key".
type Objects struct {
	lock    sync.Mutex
	byName  map[string]*object
	latest  map[string][]*object // By folder and extension.
	version int64
}

func kindOf(name string) string {
	switch {
	case strings.HasSuffix(name, "/root"):
		return "root"
	case strings.HasSuffix(name, "/registry"):
		return "registry"
	case strings.Contains(name, "/segments"):
		return "segment"
	}
	return "file"
}

func (o *Objects) get(name string) (found object, exists bool) {
	o.lock.Lock()
	defer o.lock.Unlock()
	if each := o.byName[name]; each != nil {
		return *each, true
	}
	return object{}, false
}

type writeOutcome int

const (
	applied writeOutcome = iota
	refused
	throttled
)

// The expected version may be `absent` or `anyVersion`.
const absent, anyVersion = 0, -1

func (o *Objects) put(name string, body []byte, expected int64, interval time.Duration) (writeOutcome, int64) {
	o.lock.Lock()
	defer o.lock.Unlock()
	old := o.byName[name]
	if old == nil {
		old = &object{}
	}
	if expected != anyVersion && expected != old.version {
		return refused, 0
	}
	if time.Since(old.written) < interval {
		return throttled, 0
	}
	o.version++
	made := &object{body, len(body), o.version, time.Now()}
	o.byName[name] = made
	if kindOf(name) == "file" {
		group := path.Dir(name) + path.Ext(name)
		latest := append(o.latest[group], made)
		if len(latest) > keptFilesInFolder {
			latest[0].body, latest = nil, latest[1:]
		}
		o.latest[group] = latest
	}
	return applied, made.version
}

func (o *Objects) remove(name string) {
	o.lock.Lock()
	defer o.lock.Unlock()
	delete(o.byName, name)
}

// The keys of a bucket that have a prefix.
func (o *Objects) list(bucket, prefix string) (keys []string) {
	o.lock.Lock()
	defer o.lock.Unlock()
	prefix = bucket + "/" + prefix
	for name := range o.byName {
		if strings.HasPrefix(name, prefix) {
			keys = append(keys, name[len(bucket)+1:])
		}
	}
	slices.Sort(keys)
	return keys
}
