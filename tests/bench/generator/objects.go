package main

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// A run writes more table files than memory holds, and only recent ones are read again.
const keptFileBytes = 1 << 30

type object struct {
	isCurrent bool   // The last metadata.json of its folder, which is never let go.
	body      []byte // Nil for a table file that has been let go.
	size      int
	version   int64
	written   time.Time
}

// Objects is what the store holds, by "bucket/key".
type Objects struct {
	lock      sync.Mutex
	byName    map[string]*object
	files     []*object // Those with a body, oldest first.
	fileBytes int
	current   map[string]*object // By folder.
	version   int64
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
	made := &object{body: body, size: len(body), version: o.version, written: time.Now()}
	o.byName[name] = made
	if kindOf(name) == "file" {
		if strings.HasSuffix(name, ".metadata.json") {
			if previous := o.current[path.Dir(name)]; previous != nil {
				previous.isCurrent = false
			}
			o.current[path.Dir(name)], made.isCurrent = made, true
		}
		o.files, o.fileBytes = append(o.files, made), o.fileBytes+made.size
		for ; o.fileBytes > keptFileBytes; o.files = o.files[1:] {
			if o.fileBytes -= o.files[0].size; !o.files[0].isCurrent {
				o.files[0].body = nil
			}
		}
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
