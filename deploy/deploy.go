// Package deploy holds the files that install Reprise.
package deploy

import _ "embed" // for the manifest

// SlackManifest describes the Slack app, in YAML.
//
//go:embed slack-manifest.yaml
var SlackManifest []byte
