package tool

import (
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

// Placeholder matches {{secret:LABEL}} and {{secretfile:LABEL}}. Its groups are "file" or nothing, and the label.
var Placeholder = regexp.MustCompile(`\{\{\s*secret(file)?\s*:\s*([^{}\s"\\]*)\s*\}\}`)

// Labels lists the secrets that text names.
func Labels(text string) (labels []string) {
	for _, match := range Placeholder.FindAllStringSubmatch(text, -1) {
		labels = append(labels, match[2])
	}
	return labels
}

// Capture is the argument, taken off by the gate, that names the parts of an output which go to the vault.
const Capture = "capture"

// TakesSecrets reports whether the gate fills secrets into an argument.
func TakesSecrets(argument string) bool {
	return slices.Contains([]string{"env", "headers", "body", "params"}, argument)
}

// Captures reports whether [Capture] is the gate's argument for t, and not one of its own.
func (t *Tool) Captures() bool { return !gjson.GetBytes(t.Schema, "properties."+Capture).Exists() }
