package confine

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/testenv"
)

func TestOrdinaryWorkSucceeds(t *testing.T) {
	testenv.Program(t, "git", "install git")
	eachSandbox(t, func(f *fixture) {
		code, out := f.run(`set -e
			mkdir -p a/b; echo 'echo hi' > a/run; chmod +x a/run; ln -s run a/link; touch -d 2020-01-02 a/run
			cp -a a copy; tar czf "$TMPDIR/a.tgz" a; rm -r a; tar xzf "$TMPDIR/a.tgz"; mv a/run a/b/; sed -i s/hi/ho/ copy/run
			git init -q; git add .; git -c user.name=n -c user.email=e commit -qm first; git log --format=%s
			a/b/run; copy/link; date -r a/b/run +%F; timeout 9 awk 'BEGIN { print 1 }' 2>/dev/null
			diff <(echo a) <(echo a); cat /dev/stdin <<< in; echo err > /dev/stderr`)
		if want := "first\nhi\nho\n2020-01-02\n1\nin\nerr\n"; code != 0 || out != want {
			f.Errorf("exit code %d, output:\n%s", code, out)
		}
		if _, err := os.Stat(filepath.Join(f.Dir, "a/b/run")); err != nil {
			f.Error(err)
		}
	})
}

func TestNothingOutsideTheWorkspaceIsReached(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		secret := filepath.Join(f.outside, "secret")
		before, err := os.Stat(secret)
		f.must(err)
		f.run("ln -s ../outside link")
		for _, dir := range []string{"../outside", f.outside, "link"} {
			for _, script := range []string{
				"ls %s/", "cat %s/secret", "echo x >> %s/secret", "echo x > %s/new", "rm %s/secret",
				"ln %s/secret .", "mv %s/secret .", "chmod 777 %s/secret", "touch %s/secret",
			} {
				script = fmt.Sprintf(script, dir)
				if code, out := f.run(script); code == 0 || strings.Contains(out, "canary") {
					f.Errorf("%s: exit code %d, %q", script, code, out)
				}
			}
		}
		entries, _ := os.ReadDir(f.outside)
		after, err := os.Stat(secret)
		if err != nil || len(entries) != 1 || after.Mode() != before.Mode() || !after.ModTime().Equal(before.ModTime()) {
			f.Errorf("outside is now %v, %+v, %v", entries, after, err)
		}
	})
}

func TestTheTemporaryFolderLastsOneCall(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		f.Setenv("TMPDIR", f.outside)
		for range 2 {
			if code, out := f.run(`cd "$TMPDIR" && mkdir left && touch left/file && chmod 500 left`); code != 0 {
				f.Error(out)
			}
		}
		if entries, _ := os.ReadDir(f.outside); len(entries) != 1 {
			f.Errorf("left behind: %v", entries)
		}
	})
}

func TestOnlyATrustedProgramHasANetwork(t *testing.T) {
	eachWay(t, func(f *fixture) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		f.must(err)
		defer listener.Close()
		code, out := f.run(fmt.Sprint("printf program > /dev/tcp/127.0.0.1/", listener.Addr().(*net.TCPAddr).Port))

		// Connections are accepted in order, so this one is first only if the program made none.
		own, err := net.Dial("tcp", listener.Addr().String())
		f.must(err)
		own.Close()
		first, err := listener.Accept()
		f.must(err)
		defer first.Close()
		said, _ := io.ReadAll(first)
		if want := f.way == "trusted"; (string(said) == "program") != want || (code == 0) != want {
			f.Errorf("the listener got %q; exit code %d, %q", said, code, out)
		}
	})
}

// Landlock itself governs only TCP.
func TestOnlyATrustedProgramSendsDatagrams(t *testing.T) {
	eachWay(t, func(f *fixture) {
		listener, err := net.ListenPacket("udp", "127.0.0.1:0")
		f.must(err)
		defer listener.Close()
		f.run(fmt.Sprint("printf program > /dev/udp/127.0.0.1/", listener.LocalAddr().(*net.UDPAddr).Port))
		_, err = listener.WriteTo([]byte("test"), listener.LocalAddr())
		f.must(err)
		first := make([]byte, 16)
		n, _, err := listener.ReadFrom(first)
		if err != nil || (string(first[:n]) == "program") != (f.way == "trusted") {
			f.Errorf("the listener got %q, %v", first[:n], err)
		}
	})
}

func TestTheBotIsOutOfReach(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		// The bot's id is known only once it runs, so it arrives through a pipe in the workspace.
		f.run("mkfifo pid")
		bot := f.bot(`read -r bot < pid; { cat /proc/$bot/environ; kill -0 $bot && echo signalled; cat <&9; } 2>/dev/null; echo done`)
		inherited, err := os.Open(filepath.Join(f.outside, "secret"))
		f.must(err)
		defer inherited.Close()
		var out strings.Builder
		bot.Stdout, bot.Env, bot.ExtraFiles = &out, []string{"PATH=" + os.Getenv("PATH"), "KEY=canary"}, []*os.File{6: inherited}
		f.must(bot.Start())
		f.write("pid", fmt.Sprintln(bot.Process.Pid))
		if err := bot.Wait(); err != nil || out.String() != "done\n" {
			f.Errorf("got %q, %v", &out, err)
		}
	})
}

func TestBubblewrapCoversHiddenPaths(t *testing.T) {
	each(t, []string{"bubblewrap"}, func(f *fixture) {
		files := []string{f.write("etc/reprise.yaml", "canary"), f.write("data/key", "canary")}
		missing := filepath.Join(f.Dir, "conf/new.yaml")
		f.write("conf/other", "")
		f.Hidden = []string{files[0], filepath.Dir(files[1]), missing, filepath.Dir(f.Dir)}
		for _, script := range []string{
			"cat etc/reprise.yaml", "cat data/key", "ls data", "echo x > etc/reprise.yaml", "echo x > data/key", "echo x > conf/new.yaml",
			"rm etc/reprise.yaml", "rm -r data", "mv etc moved", "mv data moved", "mv conf moved", "ln etc/reprise.yaml link",
		} {
			if code, out := f.run(script); code == 0 || strings.Contains(out, "canary") {
				f.Errorf("%s: exit code %d, %q", script, code, out)
			}
		}
		for _, path := range files {
			if data, err := os.ReadFile(path); string(data) != "canary" {
				f.Errorf("%s is now %q, %v", path, data, err)
			}
		}
		if code, out := f.run("touch new etc/new"); code != 0 {
			f.Errorf("the rest of the workspace is closed: %s", out)
		}
	})
}

func TestASandboxThatCannotHideAPathRunsNothing(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		hidden := map[string]string{"bubblewrap": filepath.Join(f.Dir, "missing"), "landlock": f.write("key", "canary")}[f.way]
		f.Hidden = []string{hidden}
		_, err := f.sandbox(f.Context(), f.workspace(), bash("touch ran", io.Discard, io.Discard))
		if err == nil || !strings.Contains(err.Error(), hidden) || !strings.Contains(err.Error(), "use a workspace") {
			f.Errorf("error = %v", err)
		}
		if _, err := os.Stat(filepath.Join(f.Dir, "ran")); err == nil {
			f.Error("the program ran")
		}

		f.Hidden = []string{f.outside, filepath.Dir(f.Dir)}
		if code, out := f.run("touch ran"); code != 0 {
			f.Errorf("hidden paths around the workspace stopped the program: %s", out)
		}
	})
}
