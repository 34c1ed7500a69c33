package matrix

import (
	"context"
	"encoding/json"
	"maps"
	"sync"

	"maunium.net/go/mautrix/id"
)

const memoryName = "matrix"

// account is what must outlast the process.
type account struct {
	User     id.UserID   `json:"user"`
	Device   id.DeviceID `json:"device"`
	Token    string      `json:"token,omitempty"`    // from a login with the password
	Pickle   string      `json:"pickle"`             // encrypts the keys in the tables of mautrix
	Recovery string      `json:"recovery,omitempty"` // unlocks the cross-signing keys, to sign a later device
	// Private holds the room that the bot has made for each person's secrets.
	Private map[id.UserID]id.RoomID `json:"private,omitempty"`
	// Tombstones maps each room that a member has named as a replacement to the one that it replaces.
	Tombstones map[id.RoomID]id.RoomID `json:"tombstones,omitempty"`
	// Upgrades lists, under a channel's first room, those that have replaced it in turn.
	Upgrades map[id.RoomID][]id.RoomID `json:"upgrades,omitempty"`
}

// memory holds the account, and keeps it in the safe.
type memory struct {
	safe    Safe
	writing sync.Mutex
	mu      sync.Mutex
	now     account
}

func (m *memory) read() account {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.now
}

func (m *memory) set(a account) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now = a
}

func (m *memory) load(ctx context.Context) error {
	data, err := m.safe.Get(ctx, memoryName)
	if data == nil {
		return err
	}
	var stored account
	err = json.Unmarshal(data, &stored)
	m.set(stored)
	return err
}

func (m *memory) update(ctx context.Context, change func(*account)) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	next := m.read()
	next.Private = maps.Collect(maps.All(next.Private))
	next.Upgrades, next.Tombstones = maps.Collect(maps.All(next.Upgrades)), maps.Collect(maps.All(next.Tombstones))
	change(&next)
	data, err := json.Marshal(next)
	if err == nil {
		err = m.safe.Put(ctx, memoryName, data)
	}
	if err == nil {
		m.set(next)
	}
	return err
}
