package traceparent

import (
	"regexp"
	"testing"
)

const example = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		example:                         example,
		"01" + example[2:] + "-future":  example,
		example[:54]:                    "",
		example + "\r\nX-Injected: yes": "",
		"00-00000000000000000000000000000000-b7ad6b7169203331-01": "",
	} {
		if got := Clean(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzClean(f *testing.F) {
	f.Add(example)
	shape := regexp.MustCompile(`^(00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2})?$`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := Clean(text); !shape.MatchString(got) || Clean(got) != got {
			t.Errorf("%q gives %q", text, got)
		}
	})
}
