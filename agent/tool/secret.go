package tool

import "regexp"

// Placeholder matches {{secret:LABEL}} and {{secretfile:LABEL}}. Its groups are "file" or nothing, and the label.
var Placeholder = regexp.MustCompile(`\{\{\s*secret(file)?\s*:\s*([^{}\s"\\]*)\s*\}\}`)

// Labels lists the secrets that text names.
func Labels(text string) (labels []string) {
	for _, match := range Placeholder.FindAllStringSubmatch(text, -1) {
		labels = append(labels, match[2])
	}
	return labels
}
