// Package record holds the rows that Reprise stores, with their ids and states.
// It imports no other layer, so every layer can speak in its types.
package record

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/google/uuid"
)

// Platform names a place where people talk to the bot.
type Platform string

// The platforms.
const (
	Slack   Platform = "slack"
	Matrix  Platform = "matrix"
	Console Platform = "console"
)

// User qualifies the platform's own id of an account.
func (p Platform) User(local string) UserID { return UserID(string(p) + ":" + local) }

// Channel qualifies the platform's own id of a channel, room or DM.
func (p Platform) Channel(local string) ChannelID { return ChannelID(string(p) + ":" + local) }

// UserID is a stable, platform-qualified account id, such as "slack:U012ABC".
type UserID string

// Platform is where the account lives.
func (id UserID) Platform() Platform { return platformOf(id) }

// Local is the id as its platform spells it.
func (id UserID) Local() string { return localOf(id) }

// IsGroup reports whether the id stands for many: a Slack user group, or everyone on a Matrix server.
func (id UserID) IsGroup() bool {
	return strings.HasPrefix(string(id), "slack:S") || strings.HasPrefix(string(id), "matrix:@*:")
}

// ChannelID is a platform-qualified channel, room or DM, such as "slack:C0PROD".
type ChannelID string

// Platform is where the channel lives.
func (id ChannelID) Platform() Platform { return platformOf(id) }

// Local is the id as its platform spells it.
func (id ChannelID) Local() string { return localOf(id) }

func platformOf[ID ~string](id ID) Platform {
	platform, _, _ := strings.Cut(string(id), ":")
	return Platform(platform)
}

func localOf[ID ~string](id ID) string {
	_, local, _ := strings.Cut(string(id), ":")
	return local
}

// MessageID is a platform's id of one message. It is unique within a channel.
type MessageID string

type (
	// NodeID names one running process.
	NodeID string
	// ConversationID names a [Conversation].
	ConversationID string
	// TaskID names a [Task].
	TaskID string
	// CallID names a [Call].
	CallID string
	// CheckpointID names a [Checkpoint].
	CheckpointID string
	// CardID names a [Card] within its conversation.
	CardID string
	// ScheduleID names a schedule or a trigger.
	ScheduleID string
	// EntryID names an [Entry].
	EntryID string
)

// NewID returns a unique id. Ids made by one process sort in the order made.
func NewID[ID ~string]() ID { return ID(uuid.Must(uuid.NewV7()).String()) }

// ToolName is the name by which models, plans and the config know a tool.
type ToolName string

// Digest is a SHA-256 in lower-case hex.
type Digest string

// DigestOf hashes data.
func DigestOf(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}

// Short is the prefix that cards show.
func (d Digest) Short() string { return string(d[:min(len(d), 8)]) }
