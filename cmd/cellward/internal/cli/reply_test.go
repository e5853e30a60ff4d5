package cli

import (
	"strings"
	"testing"
)

func TestAReplyIsNeverTakenBack(t *testing.T) {
	for _, test := range []struct {
		drafts      []string
		reply, want string
		finished    bool
	}{
		{[]string{"a\r", "a\r\nb ", "", "a\r\nb c"}, "a\r\nb c.", "a\nb c.\n", true},
		{[]string{"one", "two"}, "two\x1b", "one …\ntwo\\u001b\n", true},
		{[]string{"one"}, "other", "one …\n", false},
		{nil, "whole", "", false},
	} {
		var shown strings.Builder
		typist := &replyWriter{w: &shown}
		for _, draft := range test.drafts {
			typist.show(draft)
		}
		finished := typist.finish(test.reply)
		typist.interrupt()
		if shown.String() != test.want || finished != test.finished {
			t.Errorf("%q then %q shows %q, %v", test.drafts, test.reply, &shown, finished)
		}
	}
}
