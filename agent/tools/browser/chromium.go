package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reprise/reprise/agent/confine"
)

const (
	width, height = 1280, 800
	// exitGrace is how long Chromium has to tidy up before it is killed.
	exitGrace = 3 * time.Second
)

var programs = []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"}

func findChromium() (string, error) {
	for _, name := range programs {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("Chromium is missing: none of %s is on PATH; install one to get the browser tools", strings.Join(programs, ", "))
}

var flags = []string{
	"--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run", "--disable-gpu", "--mute-audio", "--hide-scrollbars",
	"--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-default-apps", "--disable-sync",
	"--disable-background-networking", "--disable-component-update", "--disable-breakpad", "--disable-auto-reload",
	"--disable-background-timer-throttling", "--disable-renderer-backgrounding", "--disable-back-forward-cache",
	"--password-store=basic", "--use-mock-keychain", "--deny-permission-prompts",

	// Pages get a proxy of their own. Chromium itself gets one that does not exist, resolves no name, and sends no UDP.
	"--proxy-server=socks5://nowhere.invalid:1", "--proxy-bypass-list=" + noBypass,
	"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic",
	"--webrtc-ip-handling-policy=disable_non_proxied_udp", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",

	// A page and its frames share a process, so that one snapshot holds all that a screenshot shows.
	"--disable-site-isolation-trials",
	"--disable-features=IsolateSandboxedIframes,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,AutofillServerCommunication," +
		"MediaRouter,OptimizationHints,Translate,WebRtcHideLocalIpsWithMdns,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
}

// noBypass takes away the exception that Chromium makes for loopback and link-local addresses.
const noBypass = "<-loopback>"

// onPipe moves a program's input and output to descriptors 3 and 4, where Chromium looks for its pipe.
var onPipe = []string{"/bin/sh", "-c", `exec "$@" 3<&0 4>&1 </dev/null >&2`, "sh"}

// runChromium runs Chromium with a new profile under dir, while drive talks to it.
// If it ends with a fault of its own, the error holds its last words.
func runChromium(ctx context.Context, program, dir, trustedKey string, drive func(in io.Reader, out io.Writer)) error {
	profile, remove, err := newProfile(dir)
	if err != nil {
		return fmt.Errorf("make the browser's profile: %w", err)
	}
	defer remove()
	stdin, commands, err := os.Pipe()
	if err != nil {
		return err
	}
	defer commands.Close()
	replies, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, stdin.Close())
	}

	argv := append(append([]string{}, onPipe...), program, "--user-data-dir="+profile, "--ignore-certificate-errors-spki-list="+trustedKey)
	if os.Geteuid() == 0 {
		argv = append(argv, "--no-sandbox") // Chromium has none for root, and will not start without being told so
	}
	stderr := &confine.Capture{Limit: 1 << 10}
	alive, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	exited := make(chan struct{})
	var code int
	go func() {
		defer close(exited)
		code, err = confine.Run(alive, profile, confine.Command{
			Argv: append(argv, flags...), Stdin: stdin, Stdout: stdout, Stderr: stderr,
			Env: map[string]string{"HOME": profile, "PATH": filepath.Join(profile, "bin") + ":" + os.Getenv("PATH")},
		})
		stdin.Close()
		stdout.Close()
		replies.Close()
	}()
	hangUp := func() {
		commands.Close() // at which Chromium exits
		time.AfterFunc(exitGrace, kill)
	}
	defer context.AfterFunc(ctx, hangUp)()
	drive(replies, commands)
	hangUp()
	<-exited
	if err == nil && code != 0 {
		err = fmt.Errorf("Chromium ended with status %d: %s", code, strings.TrimSpace(stderr.String()))
	}
	return err
}

// newProfile makes a private folder, and clears away those of processes that were killed.
func newProfile(dir string) (profile string, remove func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	sweeping := flock.New(filepath.Join(dir, "lock")) // so that none is swept between being made and being locked
	if err := sweeping.Lock(); err != nil {
		return "", nil, err
	}
	defer sweeping.Close()
	others, _ := os.ReadDir(dir) // what is missed is swept next time
	for _, other := range others {
		if !strings.HasPrefix(other.Name(), "profile-") {
			continue
		}
		lock := flock.New(filepath.Join(dir, other.Name(), "lock"))
		if free, _ := lock.TryLock(); free {
			_ = os.RemoveAll(filepath.Join(dir, other.Name()))
			lock.Close()
		}
	}

	if profile, err = os.MkdirTemp(dir, "profile-"); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(profile, "lock"))
	remove = func() {
		_ = os.RemoveAll(profile)
		lock.Close()
	}
	err = errors.Join(lock.Lock(), os.Mkdir(filepath.Join(profile, "bin"), 0o700))
	// Chromium hands links such as mailto: to these, which start other programs.
	for _, opener := range []string{"xdg-open", "xdg-email"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(profile, "bin", opener), []byte("#!/bin/sh\n"), 0o700))
	}
	if err != nil {
		remove()
	}
	return profile, remove, err
}
