package conformance

import (
	"bytes"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestTheSecretGivesARecordedSeatOnce(t *testing.T) {
	c := newCell(t, 1)
	n := c.nodes[0]
	proof := func(secret did.Secret, at time.Time) string {
		return fmt.Sprintf(`{"proof": %q}`, must(token.ProveSecret(secret, at)))
	}
	for _, bad := range []string{
		`{}`, `{"proof": "` + c.seat + `"}`, proof(did.NewSecret(), time.Now()),
		proof(c.secret, time.Now().Add(-6*time.Minute)), proof(c.secret, time.Now().Add(6*time.Minute)),
	} {
		n.expect(403, "not confirmed", "POST /v1/seats:owner", bad, "Authorization", "")
	}
	good := proof(c.secret, time.Now())
	seat := n.expect(200, `"role":"owner"`, "POST /v1/seats:owner", good, "Authorization", "", "Idempotency-Key", "k").json
	n.expect(200, "", "GET /v1/cell", "", "Authorization", "bearer  "+seat["token"].(string))
	n.expect(409, "used before", "POST /v1/seats:owner", good, "Authorization", "", "Idempotency-Key", "k")
	n.expect(409, "used before", "POST /v1/seats:owner", good, "Authorization", "")
	if issued := c.facts("seat.issued"); len(issued) != 2 || issued[1].Ref != "seats/"+seat["id"].(string) {
		t.Fatalf("the record has %v", issued)
	}
	if info := must(os.Stat(filepath.Join(n.cfg.Dir, cell.SeatFile))); info.Mode().Perm() != 0o600 {
		t.Fatalf("the owner's seat has mode %v", info.Mode())
	}
}

func TestARevokedSeatIsRefusedByNodesThatAreBehind(t *testing.T) {
	c := newCell(t, 3)
	seat := must(c.Login(t.Context(), c.secret))
	bearer := []string{"Authorization", "Bearer " + seat.Token}
	leader, followers := c.roles()
	for _, n := range c.nodes {
		n.expect(200, "", "GET /v1/cell", "", bearer...)
	}
	feed := leader.feed(bearer...)
	followers[0].stall()
	followers[1].stall()
	leader.expect(200, `"revoked":true`, "POST /v1/seats/"+seat.Id+":revoke", "")

	for _, n := range c.nodes {
		n.expect(401, "not seated", "GET /v1/cell", "", bearer...)
		n.expect(401, "not seated", "GET /v1/feed", "", bearer...)
	}
	for notice := feed.next(); notice != nil; notice = feed.next() {
		if notice.Kind == "seat.revoked" {
			t.Fatal("an open feed outlived its seat")
		}
	}
	wantWords(t, feed.comments, "not seated")

	// Whichever follower is elected has yet to apply the revocation.
	leader.close()
	followers[0].expect(503, "no leader", "POST /v1/asks", `{"text": "echo, let me in"}`, bearer...)
	followers[0].release()
	followers[1].release()
	for _, n := range followers {
		n.expect(401, "not seated", "POST /v1/asks", `{"text": "echo, let me in"}`, bearer...)
	}
	if asks := c.asks(""); len(asks) != 0 {
		t.Fatalf("the revoked seat filed %v", asks)
	}
}

func TestNoSecretIsInClearInTheStoreABackupOrTheLog(t *testing.T) {
	c := layCell(t, "one", 1)
	n := c.nodes[0]
	log := must(os.Create(filepath.Join(n.cfg.Dir, "node.log")))
	defer log.Close()
	n.cfg.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	n.door.Logger = n.cfg.Logger
	c.found()
	c.ask("echo, a needle")
	second := must(c.Login(t.Context(), c.secret)).Token
	kept := []byte(n.expect(200, "a needle", "GET /v1/backup", "").body)
	signer := must(did.DID(must(c.GetCell(t.Context(), &cellwardv1.GetCellRequest{})).Did).PublicKey())

	// Any 32 bytes that were the cell's seed would give its DID.
	for i := range len(kept) - 32 {
		if key := must(did.KeyFromSeed(kept[i : i+32])); signer.Equal(must(key.DID().PublicKey())) {
			t.Fatalf("the cell's seed is at byte %d of a backup", i)
		}
	}
	c.stop()
	check(t, filepath.WalkDir(n.cfg.Dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && d.Name() != cell.SeatFile {
			kept = append(kept, must(os.ReadFile(path))...)
		}
		return err
	}))
	for name, secret := range map[string][]byte{"secret": bytes.TrimSpace(c.secret.Text()), "first seat": []byte(c.seat), "second seat": []byte(second)} {
		if bytes.Contains(kept, secret) {
			t.Errorf("the %s is kept in clear", name)
		}
	}
}
