package doors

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
	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestTheSecretGivesARecordedSeatOnce(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	n := c.Nodes[0]
	proof := func(secret did.Secret, at time.Time) string {
		return fmt.Sprintf(`{"proof": %q}`, harness.Must(token.ProveSecret(secret, at)))
	}
	for _, bad := range []string{
		`{}`, `{"proof": "` + c.Seat + `"}`, proof(did.NewSecret(), time.Now()),
		proof(c.Secret, time.Now().Add(-6*time.Minute)), proof(c.Secret, time.Now().Add(6*time.Minute)),
	} {
		n.Expect(403, "not confirmed", "POST /v1/seats:owner", bad, "Authorization", "")
	}
	good := proof(c.Secret, time.Now())
	seat := n.Expect(200, `"role":"owner"`, "POST /v1/seats:owner", good, "Authorization", "",
		"Idempotency-Key", "k").JSON
	n.Expect(200, "", "GET /v1/cell", "", "Authorization", "bearer  "+seat["token"].(string))
	n.Expect(409, "used before", "POST /v1/seats:owner", good, "Authorization", "", "Idempotency-Key", "k")
	n.Expect(409, "used before", "POST /v1/seats:owner", good, "Authorization", "")
	if issued := c.Facts("seat.issued"); len(issued) != 2 || issued[1].Ref != "seats/"+seat["id"].(string) {
		t.Fatalf("the record has %v", issued)
	}
	if info := harness.Must(os.Stat(filepath.Join(n.Config.Dir, cell.SeatFile))); info.Mode().Perm() != 0o600 {
		t.Fatalf("the owner's seat has mode %v", info.Mode())
	}
}

func TestARevokedSeatIsRefusedByNodesThatAreBehind(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	seat := harness.Must(c.Login(t.Context(), c.Secret))
	bearer := []string{"Authorization", "Bearer " + seat.Token}
	leader, followers := c.Roles()
	for _, n := range c.Nodes {
		n.Expect(200, "", "GET /v1/cell", "", bearer...)
	}
	feed := leader.Feed(bearer...)
	followers[0].Stall()
	followers[1].Stall()
	leader.Expect(200, `"revoked":true`, "POST /v1/seats/"+seat.Id+":revoke", "")

	for _, n := range c.Nodes {
		n.Expect(401, "not seated", "GET /v1/cell", "", bearer...)
		n.Expect(401, "not seated", "GET /v1/feed", "", bearer...)
	}
	for notice := feed.Next(); notice != nil; notice = feed.Next() {
		if notice.Kind == "seat.revoked" {
			t.Fatal("an open feed outlived its seat")
		}
	}
	harness.WantWords(t, feed.Comments, "not seated")

	// Whichever follower is elected has yet to apply the revocation.
	leader.Close()
	followers[0].Expect(503, "no leader", "POST /v1/asks", `{"text": "echo, let me in"}`, bearer...)
	followers[0].Release()
	followers[1].Release()
	for _, n := range followers {
		n.Expect(401, "not seated", "POST /v1/asks", `{"text": "echo, let me in"}`, bearer...)
	}
	if asks := c.Asks(""); len(asks) != 0 {
		t.Fatalf("the revoked seat filed %v", asks)
	}
}

func TestNoSecretIsInClearInTheStoreABackupOrTheLog(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 1)
	n := c.Nodes[0]
	log := harness.Must(os.Create(filepath.Join(n.Config.Dir, "node.log")))
	defer log.Close()
	n.Config.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	n.Door.Logger = n.Config.Logger
	c.Found()
	c.AskAndWait("echo, a needle")
	second := harness.Must(c.Login(t.Context(), c.Secret)).Token
	kept := []byte(c.Stored())
	harness.WantWords(t, string(kept), "a needle")
	signer := harness.Must(did.DID(harness.Must(c.GetCell(t.Context(), &cellwardv1.GetCellRequest{})).Did).PublicKey())

	// Any 32 bytes that were the cell's seed would give its DID.
	for i := range len(kept) - 32 {
		if key := harness.Must(did.KeyFromSeed(kept[i : i+32])); signer.Equal(harness.Must(key.DID().PublicKey())) {
			t.Fatalf("the cell's seed is at byte %d of a backup", i)
		}
	}
	c.Stop()
	harness.Check(t, filepath.WalkDir(n.Config.Dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && d.Name() != cell.SeatFile {
			kept = append(kept, harness.Must(os.ReadFile(path))...)
		}
		return err
	}))
	for name, secret := range map[string][]byte{
		"secret": bytes.TrimSpace(c.Secret.Text()), "first seat": []byte(c.Seat), "second seat": []byte(second),
	} {
		if bytes.Contains(kept, secret) {
			t.Errorf("the %s is kept in clear", name)
		}
	}
}
