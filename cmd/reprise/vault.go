package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

type vaultCommand struct {
	List   vaultList   `cmd:"" help:"List every stored secret, without its value."`
	Set    vaultSet    `cmd:"" help:"Store an operator's secret, read from standard input."`
	Delete vaultDelete `cmd:"" help:"Delete an operator's secret."`
	Rotate vaultRotate `cmd:"" help:"Encrypt everything under a new master key. Stop the server first."`
}

// withVault starts no MCP server, since one could renew its login under a key that is being replaced.
func withVault(ctx context.Context, g globals, use func(context.Context, *local) error) error {
	l, err := openLocal(ctx, g)
	if err != nil {
		return err
	}
	l.tools.services = nil
	return l.run(ctx, func(ctx context.Context) error { return use(ctx, l) })
}

type vaultList struct{}

func (vaultList) Run(ctx context.Context, g globals) error {
	return withVault(ctx, g, func(ctx context.Context, l *local) error {
		secrets, err := l.Vault.All(ctx)
		rows := [][]string{{"Label", "Held for", "May go to", "Owner"}}
		for _, s := range secrets {
			rows = append(rows, []string{s.Label, string(s.Holder), strings.Join(s.For, ", "), string(s.Owner)})
		}
		return errors.Join(err, printTable(rows))
	})
}

type vaultSet struct {
	Label string   `arg:""`
	For   []string `required:"" placeholder:"HOST" help:"The hosts and tools that it may reach."`
}

func (c vaultSet) Run(ctx context.Context, g globals) error {
	request, err := gate.ParseRequest(record.Request{Label: c.Label, For: c.For})
	if err != nil {
		return invalid(err)
	}
	value, err := readValue(ctx)
	if err != nil {
		return invalid(err)
	}
	return withVault(ctx, g, func(ctx context.Context, l *local) error {
		return l.Store.Administer(ctx, "", func(tx *storage.Tx) error {
			return l.Vault.Store(tx, vault.Secret{Holder: vault.Operator, Label: request.Label, For: request.For, Value: value, Owner: l.user})
		})
	})
}

// readValue asks on a terminal, and otherwise takes all of standard input.
func readValue(ctx context.Context) (vault.Value, error) {
	var (
		typed []byte
		err   error
	)
	if term.IsTerminal(int(os.Stdin.Fd())) {
		v := newInterview(ctx)
		typed = []byte(v.secret("Value"))
		err = v.err
	} else {
		typed, err = io.ReadAll(io.LimitReader(os.Stdin, vault.MaxValue+1))
	}
	value := strings.TrimSpace(string(typed))
	if err == nil && (value == "" || len(typed) > vault.MaxValue) {
		err = fmt.Errorf("give a value of 1 byte to %d KiB on standard input", vault.MaxValue>>10)
	}
	return vault.Value(value), err
}

type vaultDelete struct {
	Label string `arg:""`
}

func (c vaultDelete) Run(ctx context.Context, g globals) error {
	return withVault(ctx, g, func(ctx context.Context, l *local) error {
		secrets, err := l.Vault.All(ctx)
		for _, s := range secrets {
			if s.Holder == vault.Operator && strings.EqualFold(s.Label, c.Label) {
				return l.Store.Administer(ctx, "", func(tx *storage.Tx) error { return l.Vault.Delete(tx, s, l.user) })
			}
		}
		return cmp.Or(err, invalid(errors.New("the operator has stored no secret of that label; `reprise vault list` shows them")))
	})
}

type vaultRotate struct{}

func (vaultRotate) Run(ctx context.Context, g globals) error {
	return withVault(ctx, g, func(ctx context.Context, l *local) error {
		next := strings.TrimSpace(os.Getenv("REPRISE_NEW_MASTER_KEY"))
		if next == "" && l.Config.MasterKey != "" {
			return invalid(errors.New("the master key comes from REPRISE_MASTER_KEY, so give the new one in REPRISE_NEW_MASTER_KEY"))
		}
		if err := l.Vault.Rotate(ctx, next, keyFile(l.Config), l.user); err != nil {
			return err
		}
		if next == "" {
			fmt.Println("Rotated. Back up the new", keyFile(l.Config)+"; older backups need the old one.")
		} else {
			fmt.Println("Rotated. Set REPRISE_MASTER_KEY to the new key; older backups need the old one.")
		}
		return nil
	})
}
