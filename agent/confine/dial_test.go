package confine

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func networkOf(t *testing.T, allow ...string) *Network {
	t.Helper()
	n, err := NewNetwork(allow)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestPublicRanges(t *testing.T) {
	for want, list := range map[bool]string{
		true: `1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 198.20.0.0 223.255.255.255
			2606:4700::1111 2001:4860::8888 ::ffff:8.8.8.8 64:ff9b::8.8.8.8`,
		false: `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.100.100.200 127.0.0.1 127.255.0.1 169.254.169.254 168.63.129.16 172.16.0.0 172.31.255.255
			192.0.0.192 192.0.2.1 192.168.1.1 198.19.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
			:: ::1 fe80::1 fe80::1%eth0 2606:4700::1%eth0 fec0::1 fc00::1 fd00:ec2::254 ff02::1 100::1 2001:db8::1 3fff::1
			::ffff:127.0.0.1 ::ffff:0:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001:0:4136:e378::1`,
	} {
		for text := range strings.FieldsSeq(list) {
			if isPublic(netip.MustParseAddr(text)) != want {
				t.Errorf("%s: public is not %t", text, want)
			}
		}
	}
}

func TestWhatANameMayResolveTo(t *testing.T) {
	n := networkOf(t, "grafana.internal:3000", "*.corp.test", "10.0.0.5:80", "169.254.1.1")
	for line, want := range map[string]bool{
		"grafana.internal:3000 10.0.0.9":           true,
		"grafana.internal:22 10.0.0.9":             false,
		"a.corp.test:443 10.0.0.9":                 true,
		"a.corp.test:80 169.254.169.254":           false,
		"a.corp.test:80 ::ffff:169.254.169.254":    false,
		"169.254.1.1:80 169.254.1.1":               true,
		"elsewhere.test:80 8.8.8.8":                true,
		"elsewhere.test:80 10.0.0.5":               false, // a page there could read the listed service
		"[::ffff:127.0.0.1]:3000 ::ffff:127.0.0.1": false,
	} {
		address, resolved, _ := strings.Cut(line, " ")
		to, err := ParseEndpoint(address)
		if err != nil {
			t.Fatal(err)
		}
		if err := n.admit(to, netip.MustParseAddr(resolved)); (err == nil) != want {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestAllowList(t *testing.T) {
	for entry, urls := range map[string][2]string{ // those that it covers, and those that it does not
		"A.test":               {"http://a.test https://A.TEST./x http://a.test:443", "http://a.test:8080 http://b.a.test http://aa.test"},
		"a.test:3000":          {"http://a.test:3000 https://a.test:03000", "http://a.test"},
		"a.test:*":             {"http://a.test:1 https://a.test", "http://b.test:1"},
		"*.a.test":             {"https://b.a.test http://c.b.a.test", "https://a.test https://ba.test https://b.a.test:1 https://b.a.test.c.test"},
		"https://a.test/d?x=1": {"https://a.test/other", "http://a.test"},
		"http://*.a.test:81/":  {"http://b.a.test:81", "http://b.a.test"},
		"::1":                  {"http://[0:0::1]", "http://[::1]:81"},
		"[::1]:81":             {"http://[::1]:81", "http://[::1]"},
		"bücher.test":          {"http://xn--bcher-kva.test http://BÜCHER.test", "http://bucher.test"},
		"my_db":                {"http://my_db", "http://my-db"},
	} {
		for i, list := range urls {
			for url := range strings.FieldsSeq(list) {
				if _, to, err := ParseURL(url); err != nil || networkOf(t, entry).Lists(to) != (i == 0) {
					t.Errorf("%q is wrong about %s (%v)", entry, url, err)
				}
			}
		}
	}
	for _, entry := range []string{"", "*", "*.", "a.*.test", "a b", "a.test:0", "a.test:70000", "a.test:", "10.0.0.0/8", "ftp://a.test", "https://u:p@a.test", "*.10.0.0.1", "127.1"} {
		if _, err := NewNetwork([]string{entry}); err == nil {
			t.Errorf("%q is accepted", entry)
		}
	}
}

func TestAddressesThatReadersDisagreeOn(t *testing.T) {
	for url := range strings.FieldsSeq(`a.test //a.test http:a.test http:///x file:///x http://a.test@b.test http://a.test\@b.test
		http://2130706433 http://0x7f.1 http://0177.0.0.1 http://[fe80::1%25eth0] http://a..test http://a.test:0 http://%61.test`) {
		if _, to, err := ParseURL(url); err == nil {
			t.Errorf("%s is read as %s", url, to)
		}
	}
}

func TestLoopbackIsDialledOnlyAsListed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	address := listener.Addr().String()
	n := networkOf(t, address)
	if _, err := networkOf(t, "127.0.0.1").DialContext(t.Context(), "tcp", address); !errors.Is(err, ErrNotPublic) {
		t.Errorf("on an unlisted port: %v", err)
	}
	if _, err := n.DialContext(t.Context(), "tcp", strings.Replace(address, "127.0.0.1", "localhost", 1)); !errors.Is(err, ErrNotPublic) {
		t.Errorf("by an unlisted name: %v", err)
	}
	conn, err := n.DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if first, err := listener.Accept(); err != nil || first.RemoteAddr().String() != conn.LocalAddr().String() {
		t.Errorf("a refused dial connected (%v)", err)
	}
}

func FuzzNormalFormsAreStable(f *testing.F) {
	for _, seed := range []string{"a.test", "*.A.test.:*", "https://[::ffff:1.2.3.4]:443/x?a b", "http://bücher.test:81", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := NewNetwork([]string{text}); err == nil && !slices.Equal(networkOf(t, n.Entries()...).allow, n.allow) {
			t.Errorf("%q is shown as %q, which means something else", text, n.Entries())
		}
		if u, to, err := ParseURL(text); err == nil && len(u.String()) <= maxURL {
			if _, again, err := ParseURL(u.String()); err != nil || again != to {
				t.Errorf("%q leads to %s, and then as %s to %s (%v)", text, to, u, again, err)
			}
		}
	})
}
