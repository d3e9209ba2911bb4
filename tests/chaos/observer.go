package main

import (
	"encoding/binary"
	"path"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The layout of a root and of a segment, from docs/format.md.
const (
	generationOffset     = 48
	checkpointSizeOffset = 56
	headerSize           = 80
)

// An Observer counts what MinIO does, to show that compaction and collection were at work.
type Observer struct {
	tally               *Tally
	checkpoint, segment protoreflect.MessageDescriptor

	lock       sync.Mutex
	generation uint64
	stored     map[string]string // The kind of each segment, by its name.
	named      map[string]bool   // Every segment that a root has named.
}

func newObserver(client *Client, tally *Tally) *Observer {
	describe := func(name string) protoreflect.MessageDescriptor {
		return client.describe("growler.format.v1." + name).(protoreflect.MessageDescriptor)
	}
	return &Observer{tally: tally, checkpoint: describe("Checkpoint"), segment: describe("Segment"),
		stored: map[string]string{}, named: map[string]bool{}}
}

func (o *Observer) Note(method, key string, body []byte, status int) {
	o.lock.Lock()
	defer o.lock.Unlock()
	name, isSegment := path.Base(key), path.Base(path.Dir(key)) == "segments"
	switch {
	case name == "root" && method == "PUT" && status == 200:
		o.tally.Count("store: root writes")
		o.noteRoot(body)
	case name == "root" && method == "PUT" && status == 412:
		o.tally.Count("store: root writes refused")
	case isSegment && method == "PUT" && status == 200:
		field, _, _ := protowire.ConsumeTag(body[headerSize:])
		o.stored[name] = string(o.segment.Fields().ByNumber(field).Name())
		o.tally.Count("segments written: " + o.stored[name])
	case isSegment && method == "GET" && status == 404:
		o.tally.Count("segments missed by a reader")
	case isSegment && method == "GET" && status/100 == 2 && o.stored[name] != "":
		o.tally.Count("segments read: " + o.stored[name])
	case isSegment && method == "DELETE" && status == 204 && o.stored[name] != "":
		o.tally.Count("segments deleted: " + o.stored[name])
		if o.named[name] {
			o.tally.Count("segments deleted that a root had named")
		}
		delete(o.stored, name)
	}
}

func (o *Observer) noteRoot(root []byte) {
	generation := binary.LittleEndian.Uint64(root[generationOffset:])
	if generation <= o.generation {
		return
	}
	o.tally.Add("store: generations", int(generation-o.generation))
	o.generation = generation
	var checkpoint struct{ Segments []struct{ Name string } }
	decode(o.checkpoint, root[headerSize:][:binary.LittleEndian.Uint64(root[checkpointSizeOffset:])], &checkpoint)
	for _, segment := range checkpoint.Segments {
		if !o.named[segment.Name] {
			o.named[segment.Name] = true
			o.tally.Count("segments named by a root: " + o.stored[segment.Name])
		}
	}
}
