package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/bot/library"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func (c *Commands) records(channel record.ChannelID) replay.Records {
	return replay.Records{Rows: c.Rows, Channel: channel, Artifacts: c.Gate.Artifacts.Of(channel)}
}

// offerAt returns the checkpoint at which a channel was offered a plan.
func (c *Commands) offerAt(ctx context.Context, channel record.ChannelID, typed record.Code) (record.Checkpoint, error) {
	found, err := c.Rows.CheckpointByCode(ctx, record.Conversation{Channel: channel}, typed)
	if errors.Is(err, storage.ErrNotFound) || err == nil && found.Offer == nil {
		return found, mistake("Give the code on a plan's card in this channel.", nil)
	}
	return found, err
}

func (c *Commands) offered(ctx context.Context, channel record.ChannelID, at record.Checkpoint) (library.Found, error) {
	stored, err := c.Rows.Plan(ctx, channel, at.Offer.Plan)
	if err != nil {
		return library.Found{}, err
	}
	found, err := library.Of(stored)
	found.Authors = at.Authors
	return found, err
}

// find takes a card's code, a plan's name or a workspace file.
// A typo is also compared with the other words that could have stood there.
func (r *Request) find(ctx context.Context, text string, others ...string) (library.Found, error) {
	channel, word := r.Event.Channel, bare(text)
	typed, _ := cutCode(word)
	if at, err := r.offerAt(ctx, channel, typed); err == nil {
		return r.offered(ctx, channel, at)
	}
	if !library.IsFile(word) {
		found, err := r.Library.Find(ctx, channel, word)
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return found, mistake("That plan's file cannot be read:", err)
		} else if !errors.Is(err, storage.ErrNotFound) {
			return found, err
		}
	}
	source, unread := r.readPlan(text) // a file's own name may hold what bare drops
	if unread != nil && word != text {
		source, unread = r.readPlan(word)
	}
	if unread == nil {
		return library.Found{Source: source}, nil
	}
	names, err := r.planNames(ctx)
	if err != nil {
		return library.Found{}, err
	}
	if name, version, ok := strings.Cut(word, "@"); ok && slices.Contains(names, spelt(name, names)) {
		return library.Found{}, mistake(view.Span(name)+" has no version "+view.Span(version)+" in this channel. `!plans` lists the saved one.", nil)
	}
	if errors.Is(unread, errNoFile) { // the reply says so
		unread = nil
	}
	return library.Found{}, mistake(view.Span(word)+" is neither a plan of this channel (`!plans` lists them) nor a file that I can read."+
		didYouMean(word, append(names, others...)...), unread)
}

func (r *Request) planNames(ctx context.Context) (names []string, err error) {
	rows, err := r.planRows(ctx)
	for _, row := range rows[1:] {
		names = append(names, row[0])
	}
	return names, err
}

// named finds a plan, and gives it inputs. A card's code brings the card's own with it.
func (r *Request) named(ctx context.Context, word string, inputs []string, others ...string) (o order, err error) {
	typed, _ := cutCode(word)
	if at, unknown := r.offerAt(ctx, r.Event.Channel, typed); unknown == nil {
		o, err = r.reorder(ctx, r.Event.Channel, at)
	} else {
		o.Found, err = r.find(ctx, word, others...)
	}
	return o, cmp.Or(err, o.read(inputs, nil))
}

// attached is the plan that came with the message.
func (r *Request) attached() (library.Found, error) {
	if len(r.Files) > 1 {
		return library.Found{}, mistake("Attach one plan at a time.", nil)
	}
	source, err := r.Files[0].Read()
	if err != nil {
		return library.Found{}, mistake("The file could not be read:", err)
	}
	return library.Found{Source: source}, nil
}

// HasPlan reports whether the message came with one file, which is meant as a plan.
func (r *Request) HasPlan() bool {
	if len(r.Files) != 1 {
		return false
	}
	file, _ := r.attached() // one that cannot be read is no plan
	root, err := document.Parse(file.Source)
	return err == nil && root.Get("name") != nil && root.Get("steps") != nil
}

// parse checks a plan against the author's tools.
func (r *Request) parse(found library.Found) (*plan.Plan, error) {
	p, err := plan.Parse(found.Source, r.Gate.Plannable(r.Standing))
	if err != nil && r.Standing.Role >= record.Approver { // a tool may be missing because its server is down
		err = errors.Join(append([]error{err}, r.Standing.Problems...)...)
	}
	if err != nil {
		return nil, mistake("The plan is not valid, so nothing has run:", err)
	}
	return p, nil
}

var errNoFile = errors.New("the workspace has no such file")

// readPlan reads a workspace file that read_file would give the author, since a parser's errors quote it.
func (r *Request) readPlan(name string) ([]byte, error) {
	args, _ := json.Marshal(map[string]string{"path": name}) // strings always encode
	if !r.Gate.Allows(r.Standing, "read_file", args) {
		return nil, errors.New("read_file is not open to you here for this path")
	}
	workspace, err := confine.Locate(r.Standing.Workspace)
	if err != nil {
		return nil, err
	}
	path, _, err := workspace.Resolve(name)
	if err != nil {
		return nil, err
	}
	file, _, err := workspace.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoFile
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, plan.MaxBytes+1))
}
