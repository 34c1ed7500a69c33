package record

// Question is one thing that a person is asked.
type Question struct {
	Text     string   `json:"text"`
	Options  []string `json:"options,omitempty"` // none for free text
	Several  bool     `json:"several,omitempty"` // more than one option may be chosen
	Optional bool     `json:"optional,omitempty"`
}

// Answers holds what was chosen or written for each question.
type Answers [][]string
