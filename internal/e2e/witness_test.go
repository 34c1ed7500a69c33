package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
)

func TestHeadPostedToTheAuditChannelChecksTheLog(t *testing.T) {
	t.Parallel()
	s, data := workspace(t, slacktest.Options{}), t.TempDir()
	s.launch(t, modeltest.New(t), fmt.Sprintf("data_dir: %s\naudit_channel: %s\n", data, s.channel.ID))
	posted := s.WaitText("reprise audit verify --head FILE").Text

	for text, want := range map[string]int{posted: 0, strings.Replace(posted, "\n1\n", "\n2\n", 1): 1} {
		head := filepath.Join(t.TempDir(), "head")
		if err := os.WriteFile(head, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		verify := exec.CommandContext(t.Context(), binary, "audit", "verify", "--head", head)
		verify.Env = []string{"HOME=" + t.TempDir(), "REPRISE_DATA_DIR=" + data}
		if out, _ := verify.CombinedOutput(); verify.ProcessState.ExitCode() != want || !strings.Contains(posted, "\n1\n") {
			t.Errorf("exit %d, want %d, for\n%s\n%s", verify.ProcessState.ExitCode(), want, text, out)
		}
	}
}
