package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"runtime"
	"sync"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const (
	grpcAborted   = "10"
	prefixBytes   = 5 // Before a gRPC message: a flag, and its length.
	frameBytesMax = 16384
	initialWindow = 65535
	ownWindow     = 1 << 30
)

// A grpcConnection carries unary calls. grpc-go's client would take a fifth of the cores that the
// server is measured on. With no deadline of its own, a call gets the server's.
type grpcConnection struct {
	address string
	framer  *http2.Framer
	out     *bufio.Writer
	unsent  chan struct{}

	lock         sync.Mutex // Guards writing, and what follows.
	hasRoom      sync.Cond
	headers      bytes.Buffer
	encoder      *hpack.Encoder
	calls        map[uint32]*grpcCall
	nextID       uint32
	window       int
	streamWindow int
	received     uint32 // Since the server was last told.
}

type grpcCall struct {
	credit       int // Beyond the streams' initial window.
	reply        []byte
	code, reason string
	done         chan struct{}
}

// A connection that breaks ends the run.
func dialGrpc(address string) *grpcConnection {
	socket := must(net.Dial("tcp", address))
	c := &grpcConnection{address: address, out: bufio.NewWriterSize(socket, 1<<16), unsent: make(chan struct{}, 1),
		calls: map[uint32]*grpcCall{}, nextID: 1, window: initialWindow, streamWindow: initialWindow}
	c.hasRoom.L, c.encoder = &c.lock, hpack.NewEncoder(&c.headers)
	c.framer = http2.NewFramer(c.out, bufio.NewReaderSize(socket, 1<<16))
	c.framer.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	c.framer.SetReuseFrames()
	must(io.WriteString(c.out, http2.ClientPreface))
	check(c.framer.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: ownWindow}))
	check(c.framer.WriteWindowUpdate(0, ownWindow))
	check(c.out.Flush())
	go c.keepFlushing()
	go func() {
		for {
			c.take(must(c.framer.ReadFrame()))
		}
	}()
	return c
}

func (c *grpcConnection) flushSoon() {
	select {
	case c.unsent <- struct{}{}:
	default:
	}
}

func (c *grpcConnection) keepFlushing() {
	for range c.unsent {
		runtime.Gosched() // Other calls that are ready then share the system call.
		c.lock.Lock()
		check(c.out.Flush())
		c.lock.Unlock()
	}
}

func (c *grpcConnection) take(frame http2.Frame) {
	c.lock.Lock()
	defer c.lock.Unlock()
	id := frame.Header().StreamID
	call := cmp.Or(c.calls[id], &grpcCall{})
	ends := false
	switch frame := frame.(type) {
	case *http2.DataFrame:
		call.reply = append(call.reply, frame.Data()...)
		if c.received += frame.Length; c.received > ownWindow/2 {
			check(c.framer.WriteWindowUpdate(0, c.received))
			c.received = 0
		}
	case *http2.MetaHeadersFrame:
		for _, field := range frame.Fields {
			switch field.Name {
			case "grpc-status":
				call.code = field.Value
			case "grpc-message":
				call.reason = field.Value
			}
		}
		ends = frame.StreamEnded()
	case *http2.RSTStreamFrame:
		call.reason, ends = frame.ErrCode.String(), true
	case *http2.WindowUpdateFrame:
		if call.credit += int(frame.Increment); id == 0 {
			c.window += int(frame.Increment)
		}
		c.hasRoom.Broadcast()
	case *http2.SettingsFrame:
		if size, isSet := frame.Value(http2.SettingInitialWindowSize); isSet {
			c.streamWindow = int(size)
			c.hasRoom.Broadcast()
		}
		if !frame.IsAck() {
			check(c.framer.WriteSettingsAck())
		}
	case *http2.PingFrame:
		check(c.framer.WritePing(true, frame.Data))
	}
	if c.out.Buffered() > 0 {
		c.flushSoon()
	}
	if ends && call.done != nil {
		delete(c.calls, id)
		close(call.done)
		c.hasRoom.Broadcast()
	}
}

func (c *grpcConnection) send(method string, body []byte, call *grpcCall) {
	c.lock.Lock()
	defer c.lock.Unlock()
	id := c.nextID
	c.calls[id], c.nextID = call, id+2
	c.headers.Reset()
	for _, field := range [...][2]string{{":method", "POST"}, {":scheme", "http"}, {":path", method},
		{":authority", c.address}, {"content-type", "application/grpc"}, {"te", "trailers"}} {
		check(c.encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1]}))
	}
	check(c.framer.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: c.headers.Bytes(), EndHeaders: true}))
	for len(body) > 0 && c.calls[id] != nil {
		size := min(len(body), frameBytesMax, c.window, c.streamWindow+call.credit)
		if size <= 0 {
			c.flushSoon()
			c.hasRoom.Wait()
			continue
		}
		check(c.framer.WriteData(id, size == len(body), body[:size]))
		body, c.window, call.credit = body[size:], c.window-size, call.credit-size
	}
	c.flushSoon()
}

func (c *grpcConnection) call(method string, in message) (message, error) {
	body := binary.BigEndian.AppendUint32(make([]byte, 1, prefixBytes+len(in)), uint32(len(in)))
	call := &grpcCall{done: make(chan struct{})}
	c.send(method, append(body, in...), call)
	<-call.done
	switch {
	case call.code == grpcAborted:
		return nil, fmt.Errorf("%w: %s", errConflict, call.reason)
	case call.code != "0" || len(call.reply) < prefixBytes:
		return nil, fmt.Errorf("gRPC status %q: %s", call.code, call.reason)
	}
	return call.reply[prefixBytes:], nil
}
