package secrets

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASecretIsInItsVariableOrElseItsFile(t *testing.T) {
	want := func(value, fault string) {
		t.Helper()
		got, err := Secret("TEST_KEY")
		if got != value || (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Errorf("got %q, %v; want %q, %q", got, err, value, fault)
		}
	}
	want("", "neither TEST_KEY nor TEST_KEY_FILE")
	file := filepath.Join(t.TempDir(), "key")
	t.Setenv("TEST_KEY_FILE", file)
	want("", "read TEST_KEY_FILE")
	for text, then := range map[string][2]string{
		"\ufeffsesame\r\n": {"sesame"}, "\n": {"", "is empty"}, strings.Repeat("x", fileBytes+1): {"", "past 64 KiB"},
	} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		want(then[0], then[1])
	}
	t.Setenv("TEST_KEY", "barley")
	want("barley", "")
}

func TestASecretGivenByMistakeIsNotRepeated(t *testing.T) {
	for _, err := range []error{CheckName("sk-sesame"), CheckURL("https://ada:sesame@example.com"), CheckURL("sesame")} {
		if err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheCellsOwnSecretCannotBeNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "cell.secret")
	if err := os.WriteFile(file, []byte("the secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CELLWARD_SECRET_FILE", file)
	t.Setenv("CELLWARD_SEAT", "a seat")
	for _, name := range []string{"CELLWARD_SECRET", "CELLWARD_SEAT"} {
		if value, err := Secret(name); err == nil || value != "" {
			t.Errorf("%s gave %q", name, value)
		}
	}
}
