package apply

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/signin"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

const signInRef = "sign-in"

func (d *diff) signIn() error {
	was := signin.Current(d.tx)
	spec, err := d.wholeSignIn()
	if err != nil || reflect.DeepEqual(was, spec) || spec == nil && !d.drops(signInRef) {
		return err
	}
	terms := signin.Terms(was, spec)
	if spec != nil {
		terms = terms.GraveSince(shelf.Diversion(d.tx, secrets.Address{URL: spec.Issuer}, spec.ClientSecretEnv))
	}
	d.add(signInRef, terms, func(tx *raftstore.Tx, cause record.Cause) error { return signin.Set(tx, cause, spec) })
	return hold.CheckUpgraded(d.tx, "sign-in")
}

// wholeSignIn returns the manifest's entry with its scopes whole, or nil if it has none.
func (d *diff) wholeSignIn() (_ *manifest.SignIn, err error) {
	if d.Manifest.SignIn == nil {
		return nil, nil
	}
	spec := *d.Manifest.SignIn
	spec.Groups = slices.Clone(spec.Groups)
	for i, g := range spec.Groups {
		switch g.Scope {
		case "":
		case manifest.Universe:
			spec.Groups[i].Scope = string(d.cell.Scope)
		default:
			spec.Groups[i].Scope, err = d.standingScope("group "+g.Name, g.Scope)
			if err != nil {
				return nil, err
			}
		}
	}
	return &spec, nil
}

// signInService adds the doors that change the entry, each as a manifest of that alone.
type signInService struct {
	*signin.Service
	deed *hold.Deed[order]
}

// SetSignIn implements cellwardv1.SignInServiceServer.
func (s signInService) SetSignIn(ctx context.Context, req *cellwardv1.SetSignInRequest) (*cellwardv1.Hold, error) {
	entry, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(req)
	if err != nil {
		return nil, rpc.Invalid("%v", err)
	}
	m, err := manifest.Check(map[string]json.RawMessage{"sign_in": entry})
	if err != nil {
		return nil, rpc.Invalid("%v", err)
	}
	return s.deed.AtDoor(ctx, hold.Given(order{Manifest: m}))
}

// RemoveSignIn implements cellwardv1.SignInServiceServer.
func (s signInService) RemoveSignIn(ctx context.Context, _ *cellwardv1.RemoveSignInRequest) (*cellwardv1.Hold, error) {
	return s.deed.AtDoor(ctx, func(tx *raftstore.Tx) (order, error) {
		if signin.Current(tx) == nil {
			return order{}, signin.ErrNone
		}
		return order{Manifest: &manifest.Manifest{}, Remove: signInRef}, nil
	})
}
