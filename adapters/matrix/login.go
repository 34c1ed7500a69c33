package matrix

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.mau.fi/util/dbutil"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"
	"maunium.net/go/mautrix/sqlstatestore"
)

// connect logs in as the stored device if it still exists, and otherwise as a new one.
func (a *Adapter) connect(ctx context.Context) (*connection, error) {
	if err := a.memory.load(ctx); err != nil {
		return nil, err
	}
	client, err := a.newClient(ctx)
	if err != nil {
		return nil, err
	}
	c := &connection{Adapter: a, client: client, failures: map[id.EventID]int{}}
	if err := c.logIn(ctx); err != nil {
		return nil, err
	}

	db, err := dbutil.NewWithDB(a.config.DB, a.config.Dialect)
	if err != nil {
		return nil, err
	}
	if err := Migrate(ctx, a.config.DB, a.config.Dialect); err != nil {
		return nil, err
	}
	rooms := sqlstatestore.NewSQLStateStore(db, dbutil.NoopLogger, false)
	client.StateStore = rooms
	c.cipher, err = c.newCipher(ctx, db, rooms)
	return c, err
}

func (a *Adapter) newClient(ctx context.Context) (*mautrix.Client, error) {
	address := a.config.Homeserver
	if address == "" {
		server := id.UserID(a.config.User).Homeserver()
		found, err := mautrix.DiscoverClientAPI(ctx, server)
		if err != nil {
			return nil, fmt.Errorf("find the homeserver of %s, which MATRIX_HOMESERVER can name: %w", server, err)
		}
		if address = "https://" + server; found != nil {
			address = found.Homeserver.BaseURL
		}
	}
	client, err := mautrix.NewClient(address, "", "")
	if err != nil {
		return nil, misconfigured("MATRIX_HOMESERVER is not a URL: %w", err)
	}
	client.Client.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second, ForceAttemptHTTP2: true}
	return client, nil
}

// logIn uses the password only when it has to, since homeservers allow few logins.
func (c *connection) logIn(ctx context.Context) error {
	stored := c.memory.read()
	var me *mautrix.RespWhoami
	var err error = mautrix.MUnknownToken
	if c.client.AccessToken = cmp.Or(c.config.AccessToken, stored.Token); c.client.AccessToken != "" {
		me, err = c.client.Whoami(ctx)
	}
	if c.config.AccessToken == "" && (errors.Is(err, mautrix.MUnknownToken) || err == nil && !c.isConfigured(me.UserID)) {
		me, err = c.usePassword(ctx)
	}

	switch failed, _ := errors.AsType[mautrix.HTTPError](err); {
	case errors.Is(err, mautrix.MUnknownToken):
		return misconfigured("the homeserver does not know MATRIX_ACCESS_TOKEN: it is mistyped, or was signed out. Set a new one, or set MATRIX_PASSWORD instead")
	case errors.Is(err, mautrix.MForbidden), errors.Is(err, mautrix.MUserDeactivated):
		return misconfigured("the homeserver refused the login (%s): check MATRIX_USER and MATRIX_PASSWORD", failed.RespError.Err)
	case failed.IsStatus(http.StatusNotFound), failed.IsStatus(http.StatusMethodNotAllowed):
		return misconfigured("there is no Matrix client API at %s: set MATRIX_HOMESERVER to the address that your client uses", c.client.HomeserverURL.Redacted())
	case failed.IsStatus(http.StatusBadRequest):
		return misconfigured("the homeserver refused the login (%w): if it takes no passwords, set MATRIX_ACCESS_TOKEN", err)
	case err != nil:
		return explain("log in", err)
	case c.config.AccessToken != "" && !c.isConfigured(me.UserID):
		return misconfigured("MATRIX_ACCESS_TOKEN belongs to %s, not to MATRIX_USER: correct one of them", me.UserID)
	case stored.User != "" && stored.User != me.UserID:
		return misconfigured("this database belongs to the Matrix account %s, not %s: use that account, or another data folder and database", stored.User, me.UserID)
	}
	c.client.UserID, c.client.DeviceID = me.UserID, me.DeviceID
	if me.DeviceID == stored.Device && me.UserID == stored.User && (c.config.AccessToken != "" || c.client.AccessToken == stored.Token) {
		return nil
	}
	return c.changeDevice(ctx, stored.Device)
}

func (c *connection) isConfigured(user id.UserID) bool {
	return c.config.User == "" || strings.EqualFold(c.config.User, user.String()) || strings.EqualFold(c.config.User, user.Localpart())
}

// usePassword makes a new device. The stored one, if any, has been signed out, and its keys have left the server.
func (c *connection) usePassword(ctx context.Context) (*mautrix.RespWhoami, error) {
	c.client.AccessToken = ""
	login, err := c.client.Login(ctx, &mautrix.ReqLogin{
		Type:       mautrix.AuthTypePassword,
		Identifier: mautrix.UserIdentifier{Type: mautrix.IdentifierTypeUser, User: c.config.User},
		Password:   c.config.Password, InitialDeviceDisplayName: "Reprise", StoreCredentials: true,
	})
	if err != nil {
		return nil, err
	}
	return &mautrix.RespWhoami{UserID: login.UserID, DeviceID: login.DeviceID}, nil
}

// changeDevice stores the client's device in place of the old one. A token does not
// replace a device that still exists, whose unread messages no other could decrypt.
func (c *connection) changeDevice(ctx context.Context, old id.DeviceID) error {
	if old != "" && c.config.AccessToken != "" {
		listed, err := c.client.GetDevicesInfo(ctx)
		if err != nil {
			return explain("list my devices", err)
		}
		if slices.ContainsFunc(listed.Devices, func(d mautrix.RespDeviceInfo) bool { return d.DeviceID == old }) {
			return misconfigured("MATRIX_ACCESS_TOKEN is for device %s, but Reprise holds the keys of device %s. "+
				"Use a token for %[2]s, or sign %[2]s out to move to the new device", c.client.DeviceID, old)
		}
	}
	if old != "" {
		c.log.Warn("Moving to a new Matrix device; it cannot decrypt earlier messages", "old", old, "new", c.client.DeviceID)
	}
	return c.memory.update(ctx, func(a *account) {
		a.User, a.Device, a.Pickle, a.Token = c.client.UserID, c.client.DeviceID, cmp.Or(a.Pickle, rand.Text()+rand.Text()), ""
		if c.config.AccessToken == "" {
			a.Token = c.client.AccessToken
		}
	})
}
