package chat

// Form asks for several values at once, on platforms that have forms. Every string in it is literal text.
type Form struct {
	Title  string
	Submit string // the label of its button
	Intro  []Block
	Fields []Field
	// Invocation is what sending the form does. The values are added to it.
	Invocation Invocation
}

// Field is one value of a [Form].
type Field struct {
	Name     string
	Label    string
	Hint     string
	Values   []string // what it holds at first
	Options  []string // if set, the values to choose from
	Several  bool     // more than one option may be chosen
	Long     bool     // text of several lines
	Optional bool
}

// MaxField is the length in bytes of the longest text that a [Field] can start with.
const MaxField = 24_000
