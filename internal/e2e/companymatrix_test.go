//go:build goolm

package e2e

func (m *matrix) join(name string) string {
	m.people[name] = m.server.Person(m.t, name)
	m.room.Admit(m.people[name])
	return m.people[name].UserID.String()
}

func (m *matrix) alert(text string) {
	m.join("pager")
	m.root = m.room.Say(m.people["pager"], post{Text: text, Notice: true})
}
