//go:build goolm

package matrixtest

import (
	"fmt"
	"html"
	"slices"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// Room is a room, as one person sees it: at first, the one who made it.
type Room struct {
	ID        id.RoomID
	Encrypted bool
	owner     *Person
}

// Room makes a private room, which the others join.
func (p *Person) Room(encrypted bool, others ...*Person) *Room {
	p.t.Helper()
	return p.Create(&mautrix.ReqCreateRoom{Preset: "private_chat"}, encrypted).Admit(others...)
}

// DM makes a room for two, and invites the other.
func (p *Person) DM(encrypted bool, other id.UserID) *Room {
	p.t.Helper()
	return p.Create(&mautrix.ReqCreateRoom{Preset: "trusted_private_chat", IsDirect: true, Invite: []id.UserID{other}}, encrypted)
}

// Create makes any other kind of room.
func (p *Person) Create(request *mautrix.ReqCreateRoom, encrypted bool) *Room {
	p.t.Helper()
	p.watching.Do(p.watch)
	if encrypted {
		request.InitialState = []*event.Event{{
			Type: event.StateEncryption, StateKey: new(""),
			Content: event.Content{Parsed: &event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1}},
		}}
	}
	made, err := p.CreateRoom(p.t.Context(), request)
	check(p.t, err)
	return &Room{made.RoomID, encrypted, p}
}

// SeenBy is the same room as someone else sees it.
func (r *Room) SeenBy(p *Person) *Room {
	p.watching.Do(p.watch)
	return &Room{r.ID, r.Encrypted, p}
}

// Admit invites people, who join.
func (r *Room) Admit(people ...*Person) *Room {
	r.owner.t.Helper()
	for _, p := range people {
		r.Invite(r.owner, p.UserID)
		_, err := p.JoinRoomByID(p.t.Context(), r.ID)
		check(p.t, err)
	}
	return r
}

// Invite has a person invite a user.
func (r *Room) Invite(by *Person, user id.UserID) {
	by.t.Helper()
	_, err := by.InviteUser(by.t.Context(), r.ID, &mautrix.ReqInviteUser{UserID: user})
	check(by.t, err)
}

// Encrypt turns encryption on.
func (r *Room) Encrypt() {
	r.owner.t.Helper()
	_, err := r.owner.SendStateEvent(r.owner.t.Context(), r.ID, event.StateEncryption, "", &event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1})
	check(r.owner.t, err)
	r.Encrypted = true
}

// Upgrade returns the room's replacement, which the others join.
func (r *Room) Upgrade(others ...*Person) *Room {
	r.owner.t.Helper()
	made, err := r.owner.UpgradeRoom(r.owner.t.Context(), r.ID, &mautrix.ReqUpgradeRoom{NewVersion: id.RoomV10})
	check(r.owner.t, err)
	return (&Room{made.ReplacementRoom, r.Encrypted, r.owner}).Admit(others...)
}

// Post is a message to send. Only Text is needed.
type Post struct {
	Text    string
	To      id.UserID  // named first with a pill, and in m.mentions
	Thread  id.EventID // the root
	ReplyTo id.EventID // with no Thread, a reply from a client that has no threads
	Edits   id.EventID
	Notice  bool

	FileName string // if set, Text is the file's caption
	File     []byte

	Skew     time.Duration // how far off the sender's clock is
	Clear    bool          // not encrypted, whatever the room
	Withheld id.UserID     // who does not get the key
}

// Say sends a message as Element would.
func (r *Room) Say(p *Person, post Post) id.EventID {
	p.t.Helper()
	content := r.compose(p, post)
	kind, wire := event.EventMessage, any(content)
	if r.Encrypted && !post.Clear {
		kind, wire = event.EventEncrypted, p.encrypt(r.ID, content, post.Withheld)
	}
	sent, err := p.SendMessageEvent(p.t.Context(), r.ID, kind, wire, mautrix.ReqSendEvent{Timestamp: time.Now().Add(post.Skew).UnixMilli()})
	check(p.t, err)
	return sent.EventID
}

func (r *Room) compose(p *Person, post Post) *event.MessageEventContent {
	p.t.Helper()
	content := &event.MessageEventContent{MsgType: event.MsgText, Body: post.Text, Mentions: &event.Mentions{}}
	if post.To != "" {
		name := post.To.Localpart()
		content.Mentions.Add(post.To)
		content.Body, content.Format = name+": "+post.Text, event.FormatHTML
		content.FormattedBody = fmt.Sprintf(`<a href="https://matrix.to/#/%s">%s</a>: %s`, post.To, name, html.EscapeString(post.Text))
	}
	if post.Notice {
		content.MsgType = event.MsgNotice
	}
	if post.FileName != "" {
		r.attach(p, content, post)
	}
	switch {
	case post.Edits != "":
		content.SetEdit(post.Edits)
	case post.Thread != "":
		content.RelatesTo = (&event.RelatesTo{}).SetThread(post.Thread, post.Thread)
	case post.ReplyTo != "":
		content.RelatesTo = (&event.RelatesTo{}).SetReplyTo(post.ReplyTo)
	}
	return content
}

func (r *Room) attach(p *Person, content *event.MessageEventContent, post Post) {
	p.t.Helper()
	content.MsgType, content.FileName, content.Info = event.MsgFile, post.FileName, &event.FileInfo{Size: len(post.File)}
	if content.Body == "" {
		content.Body = post.FileName
	}
	data, key := slices.Clone(post.File), attachment.NewEncryptedFile()
	if r.Encrypted {
		key.EncryptInPlace(data)
	}
	uploaded, err := p.UploadBytes(p.t.Context(), data, "application/octet-stream")
	check(p.t, err)
	if r.Encrypted {
		content.File = &event.EncryptedFileInfo{EncryptedFile: *key, URL: uploaded.ContentURI.CUString()}
	} else {
		content.URL = uploaded.ContentURI.CUString()
	}
}

// React adds a reaction, which is never encrypted.
func (r *Room) React(p *Person, to id.EventID, key string) {
	p.t.Helper()
	_, err := p.SendReaction(p.t.Context(), r.ID, to, key)
	check(p.t, err)
}

// Download returns the file of a message, decrypted.
func (r *Room) Download(m Message) []byte {
	p := r.owner
	p.t.Helper()
	address := m.URL
	if m.File != nil {
		address = m.File.URL
	}
	data, err := p.DownloadBytes(p.t.Context(), address.ParseOrIgnore())
	check(p.t, err)
	if m.File != nil {
		check(p.t, m.File.DecryptInPlace(data))
	}
	return data
}

// Accept joins a room to which the person is invited, if there is one.
func (p *Person) Accept() *Room {
	p.watching.Do(p.watch)
	p.mu.Lock()
	invited := p.invited
	p.invited = ""
	p.mu.Unlock()
	if invited == "" {
		return nil
	}
	_, err := p.JoinRoomByID(p.t.Context(), invited)
	check(p.t, err)
	return &Room{invited, true, p}
}
