package event

// A Name is an id, an action's name or the like. If the template spells it out, the
// log holds its place in the template's Glossary and not its text.
type Name struct {
	Text  string
	place int // counted from 1; 0 if it has none
}

// A Glossary is the names in one template. It is filled at load, and only read after.
type Glossary struct {
	texts  []string
	places map[string]int
}

// Add gives a text a place, unless it has one.
func (g *Glossary) Add(text string) Name {
	if text != "" && g.places[text] == 0 {
		if g.places == nil {
			g.places = map[string]int{}
		}
		g.texts = append(g.texts, text)
		g.places[text] = len(g.texts)
	}
	return g.Name(text)
}

// Name returns a text with its place, if it has one.
func (g *Glossary) Name(text string) Name { return Name{text, g.places[text]} }
