package client

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cellward/cellward/conformance/fixtures"
	"github.com/cellward/cellward/did"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestABodySignsWhatTheFixtureSays(t *testing.T) {
	var fixture struct {
		Seed           fixtures.Hex
		Cell           string
		Joins, Replies []struct {
			Request               *cellwardv1.JoinRequest
			Ask, Reply, Statement string
			Signature             fixtures.Hex
		}
	}
	fixtures.Load(t, "outside-bodies.json", &fixture)
	key, err := did.KeyFromSeed(fixture.Seed)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range fixture.Joins {
		if got, err := joinStatement(fixture.Cell,
			c.Request); string(got) != c.Statement || !bytes.Equal(key.Sign(joinPurpose, got), c.Signature) {
			t.Errorf("got %s and %v, want %s and its signature", got, err, c.Statement)
		}
	}
	for _, c := range fixture.Replies {
		if !bytes.Equal(signReply(key, c.Ask, c.Reply), c.Signature) {
			t.Errorf("the signature is not of %s", c.Statement)
		}
	}
}

func TestAKeyFileIsMadeOnceAndNeverReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys", "scout.key")
	load := func() string {
		key, err := LoadKey(path)
		if err != nil {
			return err.Error()
		}
		return string(key.DID())
	}
	var together sync.WaitGroup
	got := make([]string, 8)
	for i := range got {
		together.Go(func() { got[i] = load() })
	}
	together.Wait()
	if !strings.HasPrefix(got[0], "did:key:") || strings.Join(got, "") != strings.Repeat(got[0], len(got)) {
		t.Fatalf("got %v", got)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("got %v and %v", info, err)
	}
	text, _ := os.ReadFile(path)
	for saved, want := range map[string]string{
		"\ufeff" + strings.TrimSpace(string(text)) + "\r\n": got[0], "": "not a key file", "abcd": "not a key file",
	} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil || !strings.Contains(load(), want) {
			t.Errorf("%q gave %s, want %s", saved, load(), want)
		}
	}
}
