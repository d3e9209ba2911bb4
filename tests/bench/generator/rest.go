package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

const requestTimeMax = 60 * time.Second

var errConflict = errors.New("conflict")

// A restConnection is one kept-alive HTTP connection. http.Client would cost more than some of the
// requests that it measures, and would send a request again by itself.
type restConnection struct {
	base    *url.URL
	socket  net.Conn
	reader  *bufio.Reader
	used    time.Time
	request []byte
	reply   bytes.Buffer
}

func newRestConnection(base string) *restConnection {
	return &restConnection{base: must(url.Parse(base))}
}

func (c *restConnection) close() {
	if c.socket != nil {
		c.socket.Close()
		c.socket = nil
	}
}

// The reply's body lasts until the next request. `headers` are whole lines.
func (c *restConnection) send(method, path, headers string, body []byte) (*http.Response, []byte, error) {
	// A server may be closing an idle one.
	if time.Since(c.used) > 5*time.Second {
		c.close()
	}
	if c.socket == nil {
		socket, err := net.Dial("tcp", c.base.Host)
		if err != nil {
			return nil, nil, err
		}
		c.socket, c.reader = socket, bufio.NewReader(socket)
	}
	c.request = fmt.Appendf(c.request[:0],
		"%s %s/%s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n%s\r\n%s",
		method, c.base.EscapedPath(), path, c.base.Host, len(body), headers, body)
	response, err := c.exchange()
	c.used = time.Now()
	if err != nil || response.Close {
		c.close()
	}
	switch {
	case err != nil:
		return nil, nil, err
	case response.StatusCode == http.StatusConflict:
		return nil, nil, fmt.Errorf("%w: %.300s", errConflict, c.reply.Bytes())
	case response.StatusCode/100 != 2:
		return nil, nil, fmt.Errorf("HTTP %d: %.300s", response.StatusCode, c.reply.Bytes())
	}
	return response, c.reply.Bytes(), nil
}

func (c *restConnection) exchange() (*http.Response, error) {
	check(c.socket.SetDeadline(time.Now().Add(requestTimeMax)))
	if _, err := c.socket.Write(c.request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	c.reply.Reset()
	_, err = io.Copy(&c.reply, response.Body)
	return response, err
}
