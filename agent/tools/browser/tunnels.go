package browser

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

// tunnels is a [net.Listener] for the connections that Chromium asks the proxy for with CONNECT.
// They end here, so that the proxy sees each request. It checks the site's certificate in Chromium's place.
type tunnels struct {
	config *tls.Config
	// key is the digest of a key that lives only in this process, and which one Chromium is told to trust.
	key string

	opened chan net.Conn
	closed chan struct{}
	close  sync.Once
}

func newTunnels() (*tunnels, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Reprise"}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(1, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(public)
	return &tunnels{
		config: &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}, NextProtos: []string{"h2", "http/1.1"}},
		key:    base64.StdEncoding.EncodeToString(digest[:]),
		opened: make(chan net.Conn), closed: make(chan struct{}),
	}, nil
}

// open answers a CONNECT, and passes its connection to Accept.
func (t *tunnels) open(ctx context.Context, w http.ResponseWriter) {
	raw, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		w.WriteHeader(http.StatusMethodNotAllowed) // it came from within a tunnel
		return
	}
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	_, _ = io.WriteString(raw, "HTTP/1.1 200 OK\r\n\r\n") // if that fails, so does the first read
	reader := bufio.NewReader(raw)
	var conn net.Conn = peeked{raw, reader}
	if first, err := reader.Peek(1); err == nil && first[0] == tlsHandshake { // a websocket may have no TLS
		conn = tls.Server(conn, t.config)
	}
	select {
	case t.opened <- conn:
	case <-t.closed:
		raw.Close()
	}
}

func (t *tunnels) Accept() (net.Conn, error) {
	select {
	case conn := <-t.opened:
		return conn, nil
	case <-t.closed:
		return nil, net.ErrClosed
	}
}

func (t *tunnels) Close() error {
	t.close.Do(func() { close(t.closed) })
	return nil
}

func (t *tunnels) Addr() net.Addr { return &net.TCPAddr{} }

// peeked is a connection whose first bytes have been looked at.
type peeked struct {
	net.Conn
	reader *bufio.Reader
}

func (p peeked) Read(data []byte) (int, error) { return p.reader.Read(data) }
