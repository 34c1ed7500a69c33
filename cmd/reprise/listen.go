package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/reprise/reprise/adapters/webhook"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/inbox"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/meter"
)

const (
	defaultListen = "127.0.0.1:8080"
	// loginPath is where a browser comes back to after a login to an MCP server.
	loginPath = "/oauth/callback"
)

// listen opens the ports.
func (s *server) listen(ctx context.Context, c *config.Config) {
	public := http.NewServeMux()
	public.Handle("/", webhook.Handler(s.hook, s.alert, s.log))
	public.HandleFunc(loginPath, func(w http.ResponseWriter, r *http.Request) {
		if pool := s.current.Load().tools.servers; pool != nil {
			pool.Callback().ServeHTTP(w, r)
		} else {
			http.NotFound(w, r)
		}
	})
	monitor := public
	if c.Monitor != "" {
		monitor = http.NewServeMux()
	}
	monitor.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	monitor.HandleFunc("GET /readyz", s.ready)
	monitor.HandleFunc("GET /metrics", meter.Serve)
	if c.Monitor != "" {
		s.group.Go(func() error { return serveHTTP(ctx, "monitor", c.Monitor, monitor, s.log) })
	}
	s.group.Go(func() error {
		err := serveHTTP(ctx, "listen", cmp.Or(c.Listen, defaultListen), public, s.log)
		if err != nil && c.Listen+c.PublicURL == "" && len(c.Webhooks) == 0 { // nobody asked for it, so the bot goes on
			s.log.Warn("Not listening for HTTP", "error", err)
			return nil
		}
		return err
	})
}

func (s *server) hook(name string) (webhook.Hook, bool) {
	hook, ok := s.current.Load().Config.Webhooks[name]
	return webhook.Hook{Token: hook.Token, Secret: hook.Secret}, ok
}

func (s *server) alert(ctx context.Context, name string, alert chat.Alert) error {
	unheard := inbox.ErrNoTrigger
	for _, in := range s.current.Load().inboxes {
		if err := in.Alert(ctx, name, alert); err == nil {
			unheard = nil
		} else if !errors.Is(err, inbox.ErrNoTrigger) {
			return err
		}
	}
	return unheard
}

func (s *server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	var why string
	for _, platform := range s.platforms {
		standby := platform.Name() == chat.Matrix && !s.seated.Load()
		if p, ok := platform.(interface{ Connected() bool }); ok && !standby && !p.Connected() {
			why = "not connected to " + string(platform.Name())
		}
	}
	if s.closing.Load() {
		why = "stopping"
	} else if s.current.Load().Store.Ping(ctx) != nil {
		why = "the database does not answer"
	}
	if why != "" {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	fmt.Fprintln(w, cmp.Or(why, "ok"))
}

// serveHTTP answers at the address that a config key gives, until ctx ends.
func serveHTTP(ctx context.Context, key, address string, handler http.Handler, log *slog.Logger) error {
	listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; set another address as %s in reprise.yaml", err, key)
	}
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	log.Info("Listening", key, listener.Addr().String())
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // a sender that is cut off tries again
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
