package vault

import (
	"testing"
	"time"
)

func TestASecretThatNobodyHasSeenNeverLapses(t *testing.T) {
	s := Secret{Holder: OfConversation("c", "u"), Made: time.Now().Add(-ConversationTerm - time.Minute)}
	given := s.lapsed()
	if s.Minted = true; !given || s.lapsed() {
		t.Errorf("a given one has lapsed: %t; a minted one: %t", given, s.lapsed())
	}
}
