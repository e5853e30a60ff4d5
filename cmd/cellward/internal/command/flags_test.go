package command

import (
	"strings"
	"testing"
)

func FuzzParsePeer(f *testing.F) {
	f.Add("two=did:key:z6Mk@a:1,b:2")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ParsePeer(text)
		if err != nil {
			return
		}
		for _, part := range append(p.Addresses, p.Name, p.DID) {
			if !strings.Contains(text, part) {
				t.Fatalf("%q gave %+v", text, p)
			}
		}
	})
}
