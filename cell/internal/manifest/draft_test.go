package manifest

import (
	"os"
	"testing"
)

// A draft that is accepted must come back the same from its own text, which is what people and models edit.
func FuzzDraft(f *testing.F) {
	example, err := os.ReadFile("../../../docs/examples/studio/runner.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(example)
	f.Add([]byte(
		`{"name":"a","prompt":"true","about":" 1\t\u0085 ","expose":[],"usd_per_day":0,"tools":["now"],"graph":[{"name":"n","tools":[]}]}`))
	f.Add([]byte("name: a\ntools: [b/*]\nduties: [{every: 5 minutes, ask: 'null'}]\ncases: [{ask: '007', calls: [b/c], " +
		"results: {b/c: ''}}]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := ParseDraft(text)
		if err != nil {
			return
		}
		again, err := ParseDraft([]byte(m.Text()))
		if err != nil || len(Differing(m, again)) > 0 {
			t.Fatalf("%q has the text %q, which is read as %+v, %v", text, m.Text(), again, err)
		}
	})
}
