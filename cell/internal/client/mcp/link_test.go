package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestTheToolGetsTheExactBytes(t *testing.T) {
	eachWire(t, func(t *testing.T, l *Link) {
		schema := list(t, l)["echo"].Schema
		exact, err := Prepare(schema, `{ "s": "<a> & \u00e9\u2028\u202e😀\/", "n": 9007199254740993, "p": [10.10, 1E+2, -0] }`)
		equal(t, err, nil)
		equal(t, string(exact), `{"n":9007199254740993,"p":[10.10,1E+2,-0],"s":"<a> & é\u2028\u202e😀/"}`)
		equal(t, call(t, l, "echo", string(exact)), Result{Text: string(exact)})

		_, err = Prepare(schema, `{"n":9007199254740994}`)
		fails(t, err, "n: maximum")
		for _, unprepared := range []string{``, `{ }`, `[]`, `{`} {
			_, err = l.Call(t.Context(), "echo", []byte(unprepared), nil)
			equal(t, errors.Is(err, ErrNotSent), true)
		}
	})
}

func TestEveryPageIsListedAndChangesAreNoticed(t *testing.T) {
	eachWire(t, func(t *testing.T, l *Link) {
		before := list(t, l)
		equal(t, len(before), 108)
		for i := range 101 {
			equal(t, call(t, l, before[fmt.Sprint("t", i)].Name, "{}"), Result{Text: "{}"})
		}
		call(t, l, "change", "{}")
		<-l.Changed()
		for name, tool := range list(t, l) {
			equal(t, tool.Digest != before[name].Digest, name == "echo")
		}
	})
}

func TestRefusalsAreResults(t *testing.T) {
	eachWire(t, func(t *testing.T, l *Link) {
		equal(t, call(t, l, "fail", "{}"), Result{Text: "no, [redacted]", IsError: true})
		if r := call(t, l, "nope", "{}"); !r.IsError || !strings.Contains(r.Text, "unknown tool") {
			t.Errorf("got %+v", r)
		}
		equal(t, call(t, l, "echo", "{}"), Result{Text: "{}"})
	})
}

func TestLargeResultsAreCutAndTheNextCallWorks(t *testing.T) {
	eachWire(t, func(t *testing.T, l *Link) {
		for _, n := range []int{65_000, 5_000_000, 20_000_000} {
			text := call(t, l, "big", fmt.Sprintf(`{"n":%d}`, n)).Text
			cut := strings.HasSuffix(text, "more than 256 KiB]")
			if cut != (n > maxResult) || len(text) > maxResult || len(text) < min(n, maxResult)-50 || !utf8.ValidString(text) {
				t.Errorf("%d bytes came as %d", n, len(text))
			}
			equal(t, call(t, l, "echo", "{}"), Result{Text: "{}"})
		}
	})
}

func TestAnAbandonedCallIsUnknown(t *testing.T) {
	for _, how := range []string{"cancel", "close"} {
		t.Run(how, func(t *testing.T) {
			eachWire(t, func(t *testing.T, l *Link) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				list(t, l)
				go func() {
					<-l.Changed()
					map[string]func(){"cancel": cancel, "close": l.Close}[how]()
				}()
				_, err := l.Call(ctx, "hang", []byte("{}"), nil)
				unknown(t, err)
				if how == "cancel" {
					equal(t, errors.Is(err, context.Canceled), true)
					equal(t, call(t, l, "echo", "{}"), Result{Text: "{}"})
				} else {
					<-l.Done()
				}
				_, err = l.Call(ctx, "echo", []byte("{}"), nil)
				equal(t, errors.Is(err, ErrNotSent), true)
			})
		})
	}
}

func TestOpenSaysWhatWentWrong(t *testing.T) {
	for words, spec := range map[string]Spec{
		"either a command or a URL":                     {},
		"should look like":                              {URL: "files"},
		"no such command":                               {Command: []string{"cellward-no-such-server"}},
		"(exit status 7); it last wrote: no [redacted]": shell(`echo no "$TOKEN" >&2; exit 7`),

		"it last wrote: 851 852": shell(`seq 999 >&2; echo end >&2`),
	} {
		_, err := Open(t.Context(), spec)
		fails(t, err, words)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := Open(ctx, shell(`trap '' TERM; sleep 60`))
	fails(t, err, "did not answer in time")
}

func TestContentThatIsNotTextIsDescribed(t *testing.T) {
	for raw, want := range map[string]Result{
		`{"content":[],"structuredContent":{"id":9007199254740993}}`: {
			Text: `{"id":9007199254740993}`,
		},
		`{"content":[{"type":"text","text":"a"}],"structuredContent":{"t":"a"}}`: {Text: "a"},
		`{"content":[{"type":"image","mimeType":"image/png","data":"AA"},{"type":"smell"}],"isError":true}`: {
			Text: "[image image/png, not shown]\n[smell, not shown]", IsError: true,
		},
		`{"content":[{"type":"resource","resource":{"uri":"u","text":"t"}},{"type":"resource_link","uri":"v"}]}`: {
			Text: "[u]\nt\n[a link to v]",
		},
	} {
		got, err := readResult([]byte(raw))
		equal(t, err, nil)
		equal(t, got, want)
	}
}

func TestACutNeverShowsPartOfASecret(t *testing.T) {
	s := secretsOf(Spec{Env: map[string]string{"A": "QQQQQQQQQQ", "DEBUG": "1"}})
	equal(t, s.redact("1 QQQQQQQQQQ"), "1 [redacted]")
	for n := range 60 {
		stderr := &tail{secrets: s}
		fmt.Fprint(stderr, "QQQQQ")
		fmt.Fprint(stderr, "QQQQQ", strings.Repeat("x", maxTail-n))
		equal(t, strings.Contains(stderr.String()+
			s.clean(strings.Repeat("x", 1024-n)+"QQQQQQQQQQ"+strings.Repeat("x", 99), 1024), "Q"), false)
	}
}

func TestAPlainValueIsGivenAndNotRedacted(t *testing.T) {
	spec := shell(`exec "$0" server`)
	spec.Plain = []string{"AWS_REGION=us-east-1"}
	env := call(t, open(t, spec), "env", "{}").Text
	equal(t, strings.Contains(env, "AWS_REGION=us-east-1") && strings.Contains(env, "TOKEN=[redacted]"), true)
}
