package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/testenv"
)

// scheduleNext runs the command where there is no config to read, and returns its lines.
func scheduleNext(t *testing.T, args ...string) ([]string, error) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("REPRISE_CONFIG", filepath.Join(dir, "missing.yaml"))
	out, err := os.Create(filepath.Join(dir, "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = out
	failure := run(append([]string{"schedule", "next"}, args...))
	if exit, ok := errors.AsType[*exitError](failure); failure != nil && (!ok || exit.code != exitInvalid) {
		t.Errorf("%v does not exit as invalid", failure)
	}
	printed, err := os.ReadFile(out.Name())
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(printed)), failure
}

func TestScheduleNextOnTheCronCases(t *testing.T) {
	var file struct {
		Cases []struct {
			Name, Spec, TZ, Start string
			Next                  []time.Time
			Error                 bool
		}
	}
	data, err := os.ReadFile(filepath.Join(testenv.Data(t, "cron"), "cases.json"))
	if err = errors.Join(err, json.Unmarshal(data, &file)); err != nil || len(file.Cases) == 0 {
		t.Fatalf("%d cases, %v", len(file.Cases), err)
	}
	for _, c := range file.Cases {
		t.Run(c.Name, func(t *testing.T) {
			lines, err := scheduleNext(t, c.Spec, "--tz", c.TZ, "--from", c.Start, "-n", "3")
			if (err != nil) != c.Error || !slices.EqualFunc(lines, c.Next, func(line string, want time.Time) bool {
				got, err := time.Parse(time.RFC3339, line)
				return err == nil && got.Equal(want)
			}) {
				t.Errorf("got %v, %v; want %v", lines, err, c.Next)
			}
		})
	}
}

func TestScheduleNextFlags(t *testing.T) {
	lines, err := scheduleNext(t, "tomorrow", "9am", "--tz", "asia/tokyo", "--from", "2027-03-01 23:30")
	if want := []string{"2027-03-02T09:00:00+09:00"}; err != nil || !slices.Equal(lines, want) {
		t.Errorf("got %v, %v; want %v", lines, err, want)
	}
	for flag, value := range map[string]string{"--tz": "Mars/Olympus", "--from": "soon", "-n": "0"} {
		if _, err := scheduleNext(t, "@daily", flag, value); err == nil || !strings.HasPrefix(err.Error(), flag) {
			t.Errorf("%s %s: %v", flag, value, err)
		}
	}
}
