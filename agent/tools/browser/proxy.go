package browser

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/reprise/reprise/agent/confine"
)

const (
	maxConnections = 256
	greetTimeout   = 10 * time.Second
)

// proxy is a browser's only way out. It speaks SOCKS5, under which Chromium
// resolves no name itself, and every kind of request is just a connection.
type proxy struct {
	network *confine.Network
	// report is told why a connection was not made.
	report func(string)

	mu     sync.Mutex
	opened []confine.Endpoint
}

// permit lets pages reach an endpoint that a browser_open was approved for.
func (p *proxy) permit(to confine.Endpoint) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.opened, to) {
		p.opened = append(p.opened, to, to.Secure())
	}
}

func (p *proxy) dial(ctx context.Context, address string) (net.Conn, error) {
	to, err := confine.ParseEndpoint(address)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	opened := slices.Contains(p.opened, to)
	p.mu.Unlock()
	if !opened && !p.network.Lists(to) {
		return nil, errors.New("it is not in http.allow; browser_open it to ask for approval")
	}
	return p.network.DialContext(ctx, "tcp", address)
}

// serve returns once ctx has ended, and so has every connection.
func (p *proxy) serve(ctx context.Context, listener net.Listener) {
	context.AfterFunc(ctx, func() { listener.Close() })
	var relays sync.WaitGroup
	defer relays.Wait()
	slots := make(chan struct{}, maxConnections)
	for {
		slots <- struct{}{}
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		relays.Go(func() {
			p.relay(ctx, conn)
			<-slots
		})
	}
}

func (p *proxy) relay(ctx context.Context, browser net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { browser.Close() })

	// A connection that cannot be written to fails at its next read.
	_ = browser.SetReadDeadline(time.Now().Add(greetTimeout))
	address, err := greet(browser)
	if err != nil {
		return
	}
	_ = browser.SetReadDeadline(time.Time{})
	server, err := p.dial(ctx, address)
	if err != nil {
		p.report(fmt.Sprintf("Not reached: %s: %v.", address, err))
		_, _ = browser.Write(socksReply(socksRefused))
		return
	}
	context.AfterFunc(ctx, func() { server.Close() })
	_, _ = browser.Write(socksReply(socksGranted))
	go func() {
		defer cancel()
		_, _ = io.Copy(server, browser)
	}()
	_, _ = io.Copy(browser, server)
}

// From RFC 1928.
const (
	socksVersion = 5
	socksConnect = 1
	socksByName  = 3
	socksGranted = 0
	socksRefused = 2
)

func socksReply(code byte) []byte { return []byte{socksVersion, code, 0, 1, 0, 0, 0, 0, 0, 0} }

// greet reads the opening of a connection as Chromium writes it, and returns the host and port asked for.
func greet(conn io.ReadWriter) (address string, err error) {
	read := func(n int) []byte {
		data := make([]byte, n)
		if err == nil {
			_, err = io.ReadFull(conn, data)
		}
		return data
	}
	hello := read(2)
	if hello[0] != socksVersion {
		return "", errors.New("not SOCKS5")
	}
	if read(int(hello[1])); err == nil {
		_, err = conn.Write([]byte{socksVersion, 0}) // no authentication
	}
	request := read(5)
	if request[1] != socksConnect || request[3] != socksByName {
		return "", errors.New("not a request to connect to a name")
	}
	host, port := read(int(request[4])), read(2)
	return net.JoinHostPort(string(host), fmt.Sprint(binary.BigEndian.Uint16(port))), err
}
