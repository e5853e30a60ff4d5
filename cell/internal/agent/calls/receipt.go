package calls

import (
	"context"
	"encoding/base64"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	// receiptSlack is how long a receipt outlasts its call's timeout, for a server whose clock is ahead.
	receiptSlack = 5 * time.Minute
	// repeatedBytes bounds the arguments that are sent as text too, since servers bound a request.
	repeatedBytes = 16 << 10
)

// Meta returns the _meta of a try at the call: its receipt, and the exact text of its arguments, which most
// servers' libraries give a tool only parsed.
func (c *Call) Meta(cell *identity.Cell, arguments []byte, timeout time.Duration) (map[string]any, error) {
	receipt, err := cell.Key.SignJWT(c.claims(cell, arguments, time.Now().Add(timeout+receiptSlack)))
	meta := map[string]any{"cellward/receipt": receipt}
	if len(arguments) <= repeatedBytes {
		meta["cellward/arguments"] = string(arguments)
	}
	return meta, err
}

// SpentReceipt returns the receipt for the peer that asked for the call. It has always expired, so that
// the peer cannot show it to the tool's server.
func (c *Call) SpentReceipt(cell *identity.Cell, arguments []byte) (string, error) {
	return cell.Key.SignJWT(c.claims(cell, arguments, time.Unix(1, 0)))
}

func (c *Call) claims(cell *identity.Cell, arguments []byte, expires time.Time) map[string]any {
	claims := map[string]any{
		"jti": c.Jti, "exp": expires.Unix(),
		"tool": c.Tool, "arguments_sha256": record.Hash(arguments),
		"asked_by": c.AskedBy, "confirmed_by": append([]string{}, c.ConfirmedBy...),
		"hold_id": c.HoldId, "ask_id": c.AskId,
	}
	if len(cell.Lineage) > 0 {
		claims["lineage"] = cell.Lineage.Recent()
	}
	if c.Origin != "" {
		claims["origin"] = c.Origin
		claims["origin_ask_id"] = c.OriginAskId
	}
	return claims
}

// GetKeys implements cellwardv1.CallServiceServer.
func (s *Service) GetKeys(context.Context, *cellwardv1.GetKeysRequest) (*cellwardv1.KeySet, error) {
	set := &cellwardv1.KeySet{}
	for _, id := range s.Cell().Trusted {
		public, err := id.PublicKey()
		if err != nil {
			return nil, err
		}
		set.Keys = append(set.Keys, &cellwardv1.PublicKey{
			Kty: "OKP", Crv: "Ed25519", Alg: "EdDSA", Use: "sig", Kid: string(id),
			X: base64.RawURLEncoding.EncodeToString(public),
		})
	}
	return set, nil
}
