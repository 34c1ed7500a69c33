package record

// What stands in the place of something that retention has removed.
const (
	OutputRemoved   = "The output was removed under the retention policy."
	MessagesRemoved = "Earlier messages were removed under the retention policy."
)
