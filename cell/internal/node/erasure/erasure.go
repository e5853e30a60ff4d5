// Package erasure takes some words out of all that a cell keeps, and out of its nodes' files.
package erasure

import (
	"context"
	"encoding/json"
	"errors"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/text/sought"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

const (
	kind = "words.erase"
	// mostOfAPeer is how many erasures one peer may have waiting here.
	mostOfAPeer = 64
)

var (
	erasures = raftstore.NewTable("words.erasure", (*Erasure).key)
	due      = erasures.Index("words.erasure.due", func(e *Erasure) raftstore.Key {
		if !e.Due {
			return ""
		}
		return e.key()
	})
)

func (e *Erasure) key() raftstore.Key { return raftstore.Text(e.Id) }
func (e *Erasure) label() string      { return "erasure " + e.Id }
func (e *Erasure) ref() string        { return "erasures/" + e.Id }

// A Service is erasure, and its door.
type Service struct {
	cellwardv1.UnimplementedErasureServiceServer
	*kernel.Env

	deed *hold.Deed[request]
}

// A request is what a hold is for. It has none of the words, since its bytes are kept.
type request struct {
	Erasure string `json:"erasure"`
}

// New returns the erasures of a cell.
func New(env *kernel.Env) *Service {
	s := &Service{Env: env}
	s.deed = &hold.Deed[request]{Kind: kind, Weigh: weigh, Impact: s.impact, Run: s.begin}
	return s
}

// Module returns what erasure adds to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{
		Name:          "erasure",
		Needs:         []string{"peer"},
		Deeds:         []hold.Definition{s.deed},
		HoldListeners: []hold.Listener{dropIfClosed},
		Places:        []erase.Place{erase.Derived(erasures.All())},
		Doors:         func(r grpc.ServiceRegistrar) { cellwardv1.RegisterErasureServiceServer(r, s) },
		LeaderLoops:   kernel.Loops{"erase": s.loop},
	}
}

// CreateErasure implements cellwardv1.ErasureServiceServer.
func (s *Service) CreateErasure(ctx context.Context, req *cellwardv1.CreateErasureRequest) (*cellwardv1.Hold, error) {
	w, err := sought.Parse(req.Words)
	if err != nil {
		return nil, rpc.Invalid("%v", err)
	}
	e := &Erasure{Id: rpc.NewID()}
	e.SealedWords = s.Cell().Vault.Seal(e.label(), []byte(req.Words))
	e.Survey, err = s.survey(ctx, w, func(erase.Found) {})
	if err != nil {
		return nil, err
	}
	return s.deed.AtDoor(ctx, func(tx *raftstore.Tx) (request, error) {
		erasures.Put(tx, e)
		return request{e.Id}, nil
	})
}

// TakeFromPeer keeps a peer's request. An error has the peer send it again later.
func (s *Service) TakeFromPeer(tx *raftstore.Tx, asked peer.ErasureAsked) error {
	e := &Erasure{Id: asked.ID, Due: true, Peer: asked.Peer, ForPeer: asked.For}
	if _, err := sought.Parse(asked.Words); err != nil || erasures.Has(tx, e.key()) {
		return nil //nolint:nilerr // words that cannot be sought would block the peer's lane for ever
	}
	waiting := 0
	for other := range erasures.Scan(tx, raftstore.Range{}) {
		if other.Peer == e.Peer && other.Due {
			waiting++
		}
	}
	if waiting >= mostOfAPeer || tx.Format() < record.ApartFormat {
		return errors.New("its erasures must wait")
	}
	e.SealedWords = s.Cell().Vault.Seal(e.label(), []byte(asked.Words))
	erasures.Put(tx, e)
	return nil
}

func (s *Service) wordsOf(e *Erasure) (text string, w sought.Words, err error) {
	plain, err := s.Cell().Vault.Open(e.label(), e.SealedWords)
	if err != nil {
		return "", w, err
	}
	w, err = sought.Parse(string(plain))
	return string(plain), w, err
}

func find(tx *raftstore.Tx, r request) (*Erasure, error) {
	e, err := erasures.Get(tx, raftstore.Text(r.Erasure))
	if errors.Is(err, raftstore.ErrNotFound) {
		return nil, rpc.Conflict("the erasure is over, and its words are no longer kept")
	}
	return e, err
}

func weigh(tx *raftstore.Tx, r request) (hold.Terms, error) {
	if tx.Format() < record.ApartFormat {
		return hold.Terms{}, rpc.Conflict("a node of this cell runs an older release; upgrade every node first")
	}
	e, err := find(tx, r)
	if err != nil {
		return hold.Terms{}, err
	}
	words := "Erase some words for ever, from " + describe(e.Survey.Goes) + ", and from whatever has come to have " +
		"them by then. The impact shows the words."
	if e.Peer != "" {
		words = "Cell " + e.Peer + " has erased some words, and asks this cell to do the same. " + words
	}
	return hold.Terms{Class: hold.Grave, AboveLevels: true, Words: words}, nil
}

func (s *Service) impact(tx *raftstore.Tx, r request) ([]*hold.Touch, error) {
	e, err := find(tx, r)
	if err != nil {
		return nil, err
	}
	text, _, err := s.wordsOf(e)
	words := &hold.Touch{Kind: hold.WordsTouch, Words: "“" + text + "”, in any case"}
	return append([]*hold.Touch{words}, e.Survey.touches()...), err
}

func (s *Service) begin(tx *raftstore.Tx, on hold.Occasion, r request) error {
	e, err := find(tx, r)
	if err != nil {
		return err
	}
	e.Due, e.Ask, e.HoldId = true, on.Ask.Seq, on.Ask.HoldId
	erasures.Put(tx, e)
	return s.Asks.Work(tx, on.Ask)
}

// dropIfClosed forgets the words of an erasure that will never be done.
func dropIfClosed(tx *raftstore.Tx, h *hold.Hold) {
	var r request
	closed := h.Status != hold.Open && h.Status != hold.Confirmed
	if h.Kind == kind && closed && json.Unmarshal(h.Arguments, &r) == nil {
		erasures.Delete(tx, raftstore.Text(r.Erasure))
	}
}
