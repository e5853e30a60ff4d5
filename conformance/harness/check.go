package harness

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// Want fails the test unless got prints as wanted.
func (c *Cell) Want(what string, got any, wanted string) {
	c.T.Helper()
	if fmt.Sprint(got) != wanted {
		c.T.Errorf("%s: got %v, want %s", what, got, wanted)
	}
}

// WantCount ends the test unless two counts are the same.
func WantCount(t testing.TB, what string, got, want int) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %d, want %d", what, got, want)
	}
}

// Patience is how long a test waits for anything.
const Patience = 30 * time.Second

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must panics on an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Eventually returns once a condition holds, and ends the test if that takes longer than Patience.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// WantWords ends the test unless got, as it prints, has some words.
func WantWords(t testing.TB, got any, words string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), words) {
		t.Fatalf("got %v, want it to say %q", got, words)
	}
}
