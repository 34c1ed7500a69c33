package config

import (
	"strings"

	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/internal/document"
)

func (r *reader) secrets(section document.Cursor) (secrets []vault.Secret) {
	for name, c := range section.Fields {
		object(c, "secrets.NAME.")
		s := vault.Secret{Holder: vault.Operator, Value: vault.Value(r.secretValue(c)), Channels: channelID.list(c.Key("channels"))}
		var err error
		if s.Label, err = vault.ParseLabel(name); err != nil {
			c.Fail("%v", err)
		}
		if to := c.Key("for"); to.Given() {
			if s.For, err = vault.ParseDestinations(r.texts(to)); err != nil {
				to.Fail("%v", err)
			}
		}
		secrets = append(secrets, s)
	}
	return secrets
}

func (r *reader) secretValue(c document.Cursor) (value string) {
	switch variable, file := c.Key("env"), c.Key("file"); {
	case variable.Given() == file.Given():
		c.Fail("needs just one of env, the name of a variable, and file")
	case variable.Given():
		if value = r.variable(strings.Trim(variable.Text(), "${}")); value == "" {
			variable.Fail("names a variable that is not set, or is empty; set it before starting Reprise")
		}
	default:
		data, err := document.ReadFile(r.path(file))
		if value = strings.TrimRight(string(data), "\r\n"); err != nil || value == "" || len(value) > vault.MaxValue {
			file.Fail("must be a file that Reprise can read, of 1 byte to %d KiB", vault.MaxValue>>10)
		}
	}
	return value
}
