package law

import (
	"encoding/base32"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestNoAuthenticatorOrTokenIsKeptInClear(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 1)
	log := harness.Must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	c.Nodes[0].Config.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	c.Nodes[0].Door.Logger = c.Nodes[0].Config.Logger
	owner := c.Found().EnrolledOwner()
	ada := owner.Master("ada")
	script, waiting := ada.Script(), harness.NewAuthenticator(owner.Do("POST /v1/people", harness.Fields{"name": "ada"}))
	ada.RefusedAtLogin(ada.App.Wrong())
	kept := c.Stored()
	harness.WantWords(t, kept, "person.reenrol")
	kept += owner.Do("GET /v1/record", nil).Body
	c.Stop()
	kept += string(harness.Must(os.ReadFile(log.Name())))
	kept += string(harness.Must(os.ReadFile(filepath.Join(c.Nodes[0].Config.Dir, "raft.db"))))
	secrets := []string{ada.Seat, script.Seat}
	for _, app := range []*harness.Authenticator{owner.App, ada.App, waiting} {
		secrets = append(secrets, app.Secret, string(harness.Must(base32.StdEncoding.DecodeString(app.Secret))))
	}
	for i, secret := range secrets {
		if strings.Contains(kept, secret) {
			t.Errorf("secret %d is kept in clear", i)
		}
	}
}

func TestARebuiltCellSuspendsEveryoneButTheOwner(t *testing.T) {
	t.Parallel()
	for how, rebuild := range map[string]func(c *harness.Cell, backup string){
		"restored": (*harness.Cell).Restore,
		"recovered": func(c *harness.Cell, _ string) {
			c.Stop()
			harness.Must(cell.Recover(c.Nodes[0].Config.Dir, c.SecretFile))
			c.Nodes[0].Open()
			c.TakeSeat()
		},
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			c := harness.NewCell(t, 1)
			owner := c.EnrolledOwner()
			ada, gil := owner.Enrol("ada", "").Login(), owner.Enrol("gil", "")
			sam := owner.Master("sam")
			adas, owners := ada.Stand("echo, whenever an observation lands, say so"),
				owner.Stand("echo, whenever an observation lands, greet")
			rule := owner.Do("POST /v1/levels:rule", harness.Fields{
				"scope": "u:one", "approvers": harness.List("ada"), "four_eyes": true,
			})
			owner.Yes(rule.Text("id"), "", "confirmed")
			rebuild(c, c.TakeBackup())

			owner.Login()
			c.Want("the people", owner.Statuses(), "[ada:suspended gil:suspended owner:enrolled sam:suspended]")
			code := ada.App.Code()
			ada.RefusedAtLogin(code)
			sam.RefusedAtLogin(sam.App.Code())
			owner.Expect(409, "suspended", "POST /v1/people/ada:master", nil)
			owner.Do("POST /v1/markers", harness.Fields{"kind": "observation"})
			harness.Eventually(t, "the owner's intention runs", func() bool { return owner.Intention(owners.Id).Runs == 1 })
			in := owner.Intention(adas.Id)
			c.Want("ada's intention", harness.List(in.Status, in.Runs), "[standing 0]")
			again := owner.Hold(owner.Do("POST /v1/people", harness.Fields{"name": "gil"}).Text("hold_id"))
			c.Want("whom a grave act waits for", again.Why,
				"it waits for the authenticator code of owner, then the click of owner")

			owner.Expect(400, "either names or all", "POST /v1/people:reinstate", nil)
			owner.Expect(404, "no person", "POST /v1/people:reinstate", harness.Fields{"names": harness.List("ada", "adda")})
			owner.Expect(409, "not suspended", "POST /v1/people:reinstate", harness.Fields{"names": harness.List("owner")})
			owner.Reinstate(" Ada")
			ada.Do("POST /v1/seats", harness.Fields{"person": "ada", "code": code})
			harness.Eventually(t, "ada's intention runs", func() bool { return owner.Intention(adas.Id).Runs == 1 })

			all := harness.Decode[cellwardv1.Hold](owner.Do("POST /v1/people:reinstate", harness.Fields{"all": true}))
			harness.WantWords(t, all.Class+": "+all.Words, "consequential: Reinstate gil and sam (a master)")
			owner.Do("POST /v1/people/gil:revoke", nil)
			owner.Yes(all.Id, "", "confirmed")
			gil.RefusedAtLogin(gil.App.Code())
			c.Want("the people", owner.Statuses(), "[ada:enrolled gil:revoked owner:enrolled sam:enrolled]")
			owner.Expect(409, "nobody to reinstate", "POST /v1/people:reinstate", harness.Fields{"all": true})
		})
	}
}
