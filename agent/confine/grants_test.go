package confine

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/testenv"
)

// beside is a path next to the workspace.
func (f *fixture) beside(name string) string { return filepath.Join(filepath.Dir(f.Dir), name) }

func (f *fixture) allows(scripts ...string) {
	f.Helper()
	for _, script := range scripts {
		if code, out := f.run(script); code != 0 {
			f.Errorf("%s: exit code %d, %q", script, code, out)
		}
	}
}

func (f *fixture) refuses(scripts ...string) {
	f.Helper()
	for _, script := range scripts {
		if code, out := f.run(script); code == 0 || strings.Contains(out, "canary") {
			f.Errorf("%s: exit code %d, %q", script, code, out)
		}
	}
}

func TestGrantedFolders(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		f.write("../docs/file", "")
		f.write("../docs/out/file", "")
		f.write("../real/file", "")
		f.write("inner/file", "")
		f.must(os.Symlink("real", f.beside("alias")))
		f.refuses("cat ../docs/file")
		f.Readable, f.Writable = []string{f.beside("docs"), f.beside("alias"), f.beside("work/inner")}, []string{f.beside("docs/out"), f.Dir}
		f.allows("cat ../docs/file ../alias/file", "ls ../docs", "cd ../docs/out; touch new && chmod +x new && rm file", "touch inner/new")
		f.refuses("touch ../docs/new", "echo x > ../docs/file", "chmod 777 ../docs/file", "rm ../alias/file", "cat ../outside/secret")
		if _, err := os.Stat(f.beside("docs/out/new")); err != nil {
			f.Error(err)
		}
	})
}

func TestHiddenPathsStayHiddenInGrantedFolders(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		f.Hidden = []string{f.write("../srv/etc/reprise.yaml", "canary"), filepath.Dir(f.write("../srv/state/key", "canary")), f.beside("srv/conf/missing")}
		f.write("../srv/etc/other", "")
		f.write("../srv/conf/other", "")
		f.write("../srv/app/file", "")
		f.must(os.Symlink("state", f.beside("srv/link")))
		f.must(os.Symlink(f.outside, f.beside("srv/away")))
		for _, f.Writable = range [][]string{nil, {f.beside("srv")}} {
			f.Readable = []string{f.beside("srv")}
			f.allows("cat ../srv/etc/other ../srv/app/file", "ls ../srv/app")
			f.refuses("cat ../srv/etc/reprise.yaml", "cat ../srv/state/key", "cat ../srv/link/key", "ls ../srv/state", "cat ../srv/away/secret",
				"echo x > ../srv/etc/reprise.yaml", "touch ../srv/state/new", "touch ../srv/conf/missing", "rm ../srv/etc/reprise.yaml",
				"mv ../srv/etc ../srv/app/", "mv ../srv/state ../srv/moved", "ln ../srv/state/key ../srv/app/", "chmod 777 ../srv/state/key")
		}
		f.allows("touch ../srv/app/new", "echo x > ../srv/etc/other")
	})
}

func TestHiddenPathsStayHiddenAmongTheSystemsFiles(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		f.allows("cat /usr/lib/os-release")
		f.Hidden = []string{"/usr/lib/os-release"}
		f.allows("ls")
		f.refuses("cat /usr/lib/os-release", "cat /lib/os-release", "cat /etc/os-release")
	})
}

func TestOtherWorkspacesStayHiddenInAGrantedFolder(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		f.write("../data/workspaces/other/file", "canary")
		f.write("../data/notes", "")
		f.Hidden, f.Readable, f.Dir = []string{f.beside("data/workspaces")}, []string{f.beside("data")}, f.beside("data/workspaces/own")
		f.allows("touch new && ls && cat ../../notes")
		f.refuses("cat ../other/file", "ls ..", "touch ../new")
	})
}

func TestAGrantThatCannotBeKeptRunsNothing(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		f.Hidden = []string{filepath.Dir(f.write("../state/inner/key", ""))}
		f.write("file", "")
		f.must(os.Symlink(f.outside, f.beside("work/link")))
		for dir, want := range map[string]string{
			"relative": "not an absolute path", f.beside("missing"): "does not exist", "/": "to itself", "/proc": "to itself",
			f.beside("state/inner/key"): "Reprise's own", f.beside("."): "holds the workspace", f.beside("work/link"): "could redirect",
		} {
			f.Writable = []string{dir}
			_, err := f.sandbox(f.Context(), f.workspace(), bash("true", io.Discard, io.Discard))
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
				f.Errorf("%s: error = %v", dir, err)
			}
		}
	})
}

func TestAGrantedNetworkHasNamesAndCertificates(t *testing.T) {
	testenv.Program(t, "curl", "install curl")
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "canary") }))
	defer server.Close()
	eachSandbox(t, func(f *fixture) {
		f.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
		fetch := "curl -sS --cacert ca.pem " + server.URL
		f.refuses(fetch, "cat /etc/hosts")
		f.Network = true
		f.allows(fetch, "getent hosts localhost", "cat /etc/resolv.conf", `grep -q CERTIFICATE /etc/ssl/certs/*`)
		f.refuses("cat ../outside/secret", "ls /etc/ssl/private")
		f.Readable = []string{"/etc"}
		f.allows(fetch, "getent hosts localhost")
	})
}

func TestWhatAModelCanChange(t *testing.T) {
	each(t, []string{"trusted"}, func(f *fixture) {
		f.Hidden, f.Writable = []string{f.write("state/key", "")}, []string{f.beside("out")}
		f.must(os.Symlink(f.outside, f.beside("work/link")))
		for name, want := range map[string]bool{"work": true, "work/new": true, "out/new": true, "work/link/secret": true, "work/state/key": false, "outside": false} {
			if f.workspace().Exposes(f.beside(name)) != want {
				f.Errorf("%s: want %v", name, want)
			}
		}
		if got := fmt.Sprint(f.workspace().HiddenUnder(f.Dir), f.workspace().HiddenUnder(f.outside)); got != "[state/key] []" {
			f.Error(got)
		}
	})
}
