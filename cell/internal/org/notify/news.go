package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/client/notice"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/canon"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// quoting lists the kinds of act whose words have what a person or a model wrote.
var quoting = []string{hold.ToolCall, "plan.start", "intention.run", "note.forget"}

// A news is all that one notifier may be told of a hold.
type news struct {
	hold  *cellwardv1.Hold
	event string
	cell  *identity.Cell
	link  string
	at    time.Time
}

func (s *Service) newsOf(tx *raftstore.Tx, h *hold.Hold, event string, withArguments bool) news {
	shown := s.Holds.Show(tx, h)
	if !withArguments {
		shown.Arguments = ""
		if slices.Contains(quoting, h.Kind) {
			shown.Words = h.AskedBy + " asks for " + h.Act + "."
		}
		if h.Status == hold.Cancelled { // which may quote a person's reason
			shown.Why = ""
		}
	}
	if event == hold.Open {
		event = "opened"
	}
	return news{hold: shown, event: event, cell: s.Cell(), link: s.pageURL + "/#/holds/" + h.Id, at: tx.Now()}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// statement returns the canonical bytes that a webhook is sent.
func (n news) statement() ([]byte, error) {
	h := n.hold
	about := map[string]any{
		"id": h.Id, "ask_id": h.AskId, "class": h.Class, "act": h.Act, "words": h.Words, "digest": h.Digest,
		"status": h.Status, "scope": h.Scope, "asked_by": h.AskedBy, "why": h.Why, "expires_at": stamp(h.ExpiresAt.AsTime()),
		"policies": append([]string{}, h.Policies...), "confirmed_by": append([]string{}, h.ConfirmedBy...),
		"decided_by": h.DecidedBy, "link": n.link,
	}
	if h.Arguments != "" {
		about["arguments"] = h.Arguments
	}
	event := map[string]any{
		"event": "hold." + n.event, "cell": n.cell.Name, "did": string(n.cell.Key.DID()), "sent_at": stamp(n.at),
		"hold": about,
	}
	if len(n.cell.Lineage) > 0 {
		event["lineage"] = []string(n.cell.Lineage.Recent())
	}
	return canon.Marshal(event)
}

// message returns what people are sent. Each line is one line, so that no text can pass for another's label.
func (n news) message() notice.Message {
	h := n.hold
	m := notice.Message{
		ID: h.Id + "." + n.event, Link: n.link,
		Title: fmt.Sprintf("%s %s in cell %s", oneLine(h.Act), n.headline(), n.cell.Name),
	}
	line := func(label, text string) {
		if text != "" {
			m.Lines = append(m.Lines, label+": "+oneLine(text))
		}
	}
	line("What", h.Words)
	line("Arguments", h.Arguments)
	line("Asked by", h.AskedBy+" at "+h.Scope)
	line("Policies", strings.Join(h.Policies, ", "))
	line("Yes from", strings.Join(h.ConfirmedBy, ", "))
	if h.Status == hold.Open {
		line("Waits for", strings.TrimPrefix(h.Why, "it waits for "))
		line("Expires", stamp(h.ExpiresAt.AsTime()))
	} else {
		line("Why", h.Why)
	}
	return m
}

func (n news) headline() string {
	switch n.event {
	case "opened":
		return "waits for approval"
	case expiring:
		return "is about to expire"
	case hold.Unknown:
		return "has an unknown outcome"
	case hold.Expired:
		return "has expired"
	case hold.Confirmed:
		return "was approved"
	}
	return "was " + n.event + " by " + cmp.Or(n.hold.DecidedBy, "the cell")
}

func oneLine(text string) string {
	const most = 4 << 10
	return rpc.Brief(text, most)
}
