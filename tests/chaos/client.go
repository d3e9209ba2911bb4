package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

const (
	// The client outwaits the deadline that it sends, to hear what the server makes of it.
	deadlineGrace = 300 * time.Millisecond
	notConnected  = "NOT_CONNECTED"
)

// A Refusal is an error with a reason: the server's, or notConnected if nothing was sent.
type Refusal struct{ Reason, Message string }

func (r Refusal) Error() string { return r.Reason + ": " + r.Message }

// A Client speaks gRPC and REST with no retries of its own, so that each answer is recorded.
// Messages come from descriptors, and so nothing is generated.
type Client struct {
	protos       *protoregistry.Files
	http1, http2 http.Transport
}

func newClient(descriptors string) *Client {
	var set descriptorpb.FileDescriptorSet
	check(proto.Unmarshal(must(os.ReadFile(descriptors)), &set))
	client := &Client{protos: must(protodesc.NewFiles(&set))}
	// Go sends a request with an Idempotency-Key again if a kept connection dies.
	client.http1.DisableKeepAlives = true
	client.http2.Protocols = new(http.Protocols)
	client.http2.Protocols.SetUnencryptedHTTP2(true)
	return client
}

func (c *Client) describe(name string) protoreflect.Descriptor {
	return must(c.protos.FindDescriptorByName(protoreflect.FullName(name)))
}

func exchange(transport *http.Transport, method, url string, header http.Header, body []byte,
	timeout time.Duration) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	request := must(http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body)))
	request.Header = header
	response, err := transport.RoundTrip(request)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return nil, nil, Refusal{notConnected, err.Error()}
	} else if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	for _, fields := range []http.Header{response.Header, response.Trailer} {
		if reason := fields.Get("Growler-Reason"); reason != "" {
			return nil, nil, Refusal{reason, fields.Get("Grpc-Message") + string(reply)}
		}
	}
	return response, reply, err
}

// Call makes a unary gRPC call. `out` may be nil.
func (c *Client) Call(address, service, name string, timeout time.Duration, in object, out any) error {
	method := c.describe("growler.v1." + service + "." + name).(protoreflect.MethodDescriptor)
	body := append(make([]byte, 5), encode(method.Input(), in)...)
	binary.BigEndian.PutUint32(body[1:], uint32(len(body)-5))
	header := http.Header{
		"Content-Type": {"application/grpc"},
		"Te":           {"trailers"},
		"Grpc-Timeout": {fmt.Sprintf("%dm", timeout.Milliseconds())},
	}
	url := fmt.Sprintf("http://%s/growler.v1.%s/%s", address, service, name)
	response, reply, err := exchange(&c.http2, "POST", url, header, body, timeout+deadlineGrace)
	if err != nil {
		return err
	}
	if response.Trailer.Get("Grpc-Status") != "0" {
		return fmt.Errorf("no reason in %v or %v", response.Header, response.Trailer)
	}
	if out != nil {
		decode(method.Output(), reply[5:], out)
	}
	return nil
}

// Rest posts `in` to the catalog `main`, or if that is nil, gets `out`.
func (c *Client) Rest(address, path, key string, timeout time.Duration, in object, out any) error {
	method, header, body := "GET", http.Header{}, []byte(nil)
	if in != nil {
		method, body = "POST", must(json.Marshal(in))
		header.Set("Content-Type", "application/json")
	}
	if key != "" {
		header.Set("Idempotency-Key", key)
	}
	url := "http://" + address + "/iceberg/v1/main/" + path
	response, reply, err := exchange(&c.http1, method, url, header, body, timeout)
	if err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("no reason in HTTP %d: %s", response.StatusCode, reply)
	}
	if out != nil {
		check(json.Unmarshal(reply, out))
	}
	return nil
}
