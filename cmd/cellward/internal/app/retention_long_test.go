//go:build long

package app

import (
	"crypto/rand"
	"encoding/base64"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/gateway/client"
)

func dirMiB(dir string) (size float64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil { // the node deletes files meanwhile
			size += float64(info.Size()) / (1 << 20)
		}
		return nil
	})
	return size
}

// Each spell asks 80 MiB of words that do not compress, and has them echoed.
func TestADiskLevelsOffUnderRetention(t *testing.T) {
	const spells, clients, asksEach, askBytes = 10, 8, 500, 20 << 10
	sh := newShell(t)
	sh.start("serve --dir n0 --knock-rate 0" + sh.ports(0))
	sh.awaitReady(0)
	sh.ok("", "login --secret-file n0/cell.secret --url "+sh.addr(0))
	sh.ok("is set", "level retain u:one --words 2s --facts 4s --yes --code "+authenticator(sh.ok("", "enroll owner"))())
	door := must(client.New(client.Config{URLs: []string{sh.addr(0)}, Seat: strings.TrimSpace(sh.read("n0/owner.seat"))}))
	defer door.Close()

	var sizes []float64
	for range spells {
		var asking errgroup.Group
		for range clients {
			asking.Go(func() error {
				pace := time.Tick(20 * time.Millisecond)
				for range asksEach {
					<-pace
					noise := make([]byte, askBytes*3/4)
					rand.Read(noise)
					if _, err := door.Ask(t.Context(), "echo, "+base64.StdEncoding.EncodeToString(noise)); err != nil {
						return err
					}
				}
				return nil
			})
		}
		check(t, asking.Wait())
		sizes = append(sizes, dirMiB(filepath.Join(sh.dir, "n0")))
	}
	t.Logf("MiB after each spell: %.0f", sizes)
	if earlier, later := slices.Max(sizes[:spells/2]), slices.Max(sizes[spells/2:]); later > earlier+160 {
		t.Errorf("the disk grew from %.0f MiB to %.0f, which is more than one spell adds", earlier, later)
	}
}
