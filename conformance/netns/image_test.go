//go:build netns

package netns

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// An image is what the last stage of the Dockerfile gives a container.
type image struct {
	account
	entrypoint, cmd []string
	files           string // what its RUN lines made
}

func readImage(t *testing.T) image {
	text := strings.ReplaceAll(readRepo(t, "deploy/Dockerfile"), "\\\n", " ")
	img := image{files: t.TempDir()}
	for line := range strings.Lines(text[strings.LastIndex(text, "\nFROM "):]) {
		switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "RUN":
			img.run(t, rest)
		case "ENV":
			img.env = append(img.env, strings.Fields(rest)...)
		case "USER":
			_, err := fmt.Sscanf(rest, "%d:%d", &img.uid, &img.gid)
			must(t, err)
		case "WORKDIR":
			img.dir = rest
		case "ENTRYPOINT":
			must(t, json.Unmarshal([]byte(rest), &img.entrypoint))
		case "CMD":
			must(t, json.Unmarshal([]byte(rest), &img.cmd))
		case "", "#", "FROM", "COPY", "VOLUME", "EXPOSE":
		default:
			t.Fatalf("the Dockerfile has %s, which this test does not follow", word)
		}
	}
	return img
}

// run follows a RUN line that makes directories, under img.files.
func (img image) run(t *testing.T, line string) {
	if !strings.HasPrefix(line, "install -d ") {
		t.Fatalf("the Dockerfile runs %q, which this test does not follow", line)
	}
	args := strings.Fields(line)
	for i, arg := range args {
		if filepath.IsAbs(arg) {
			args[i] = filepath.Join(img.files, arg)
		}
	}
	must(t, exec.Command(args[0], args[1:]...).Run())
}

// newVolume returns a named volume as an engine makes it: with the owner and the
// mode of the image's directory, or else root's.
func (img image) newVolume(t *testing.T, target string) string {
	info, err := os.Stat(filepath.Join(img.files, target))
	if err != nil {
		return newDir(t, 0, 0, 0o755)
	}
	owner := info.Sys().(*syscall.Stat_t)
	return newDir(t, int(owner.Uid), int(owner.Gid), info.Mode().Perm())
}

// commandLine applies a container's overrides. A new entrypoint drops the image's CMD.
func (img image) commandLine(entrypoint, cmd []string) []string {
	if entrypoint == nil {
		entrypoint = img.entrypoint
		if cmd == nil {
			cmd = img.cmd
		}
	}
	return slices.Concat(entrypoint, cmd)
}
