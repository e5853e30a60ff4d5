package peer

import (
	"regexp"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
)

var outbox = raftstore.NewQueue[*Letter]("outbox")

// Each peer has three lanes, each sent in order and apart from the others. So a
// stop overtakes a backlog of asks, and a peer that is too full to take asks
// still gets the replies that would empty it.
type lane uint64

const (
	askLane lane = iota
	replyLane
	stopLane
)

var lanes = []lane{askLane, replyLane, stopLane}

func (l lane) String() string { return [...]string{"asks", "replies", "stops"}[l] }

func (l lane) key(peer string) raftstore.Key { return raftstore.Text(peer).Num(uint64(l)) }

func post(tx *raftstore.Tx, peer string, l lane, letter *Letter) uint64 {
	return outbox.Push(tx, l.key(peer), letter)
}

func postMessage(tx *raftstore.Tx, peer string, l lane, m *seamv1.Message) error {
	b, err := proto.Marshal(m)
	post(tx, peer, l, &Letter{Kind: &Letter_Message{b}})
	return err
}

// A batch is the letters at the head of a lane, ready for one envelope.
type batch struct {
	peer     *Peer // as it was when they were read
	letters  []uint64
	asks     []uint64 // the places of the asks among them
	messages [][]byte
	bytes    int
}

// nextBatch reads the letters of a lane that come after a number: one, and as many more as fit in a size.
func (r *Router) nextBatch(tx *raftstore.Tx, name string, l lane, after uint64, size batchSize) (b batch, err error) {
	b.peer, err = peers.Get(tx, raftstore.Text(name))
	if err != nil {
		return b, err
	}
	for n, letter := range outbox.Scan(tx, l.key(name), after) {
		message, err := r.open(tx, letter, b.peer)
		full := b.bytes > 0 && b.bytes+len(message) > int(size) || len(b.letters) == batchLetters
		if err != nil || full {
			return b, err
		}
		b.bytes += len(message)
		b.letters = append(b.letters, n)
		if message != nil {
			b.messages = append(b.messages, message)
		}
		if seq := letter.GetAsk(); seq != 0 {
			b.asks = append(b.asks, seq)
		}
	}
	return b, nil
}

// open returns the message that a letter stands for, or nil if it must not go.
func (r *Router) open(tx *raftstore.Tx, l *Letter, to *Peer) ([]byte, error) {
	switch kind := l.Kind.(type) {
	case *Letter_Ask:
		a, err := ask.Get(tx, kind.Ask)
		if err != nil || a.Forgotten || a.Pruned() {
			return nil, err
		}
		text, err := a.Text(tx)
		if err != nil {
			return nil, err
		}
		m := &seamv1.Ask{
			Id: a.Id, Body: a.Body, Text: text.Text, WordsAt: text.WordsAt, Kind: a.Kind,
			AskedBy: a.AskedBy, Session: a.Session, Crossed: a.Crossed, Edge: a.Edge, Space: space(a),
			Allowance: a.Loan, ReplySchema: text.ReplySchema, Traceparent: a.Trace.GetOwn(),
		}
		thread, err := a.Thread(tx)
		if err != nil {
			return nil, err
		}
		m.Thread = record.Hash(thread)
		m.Trails, err = trailsOf(r.Cell(), a.Principal())
		if err != nil {
			return nil, err
		}
		return proto.Marshal(&seamv1.Message{Kind: &seamv1.Message_Ask{Ask: m}})

	case *Letter_Sealed:
		return r.Cell().Vault.Open(letterLabel, kind.Sealed)

	case *Letter_Reply:
		a, err := ask.Get(tx, kind.Reply)
		if err != nil || a.Origin.GetDid() != to.first() { // another cell has the name now
			return nil, err
		}
		return proto.Marshal(r.news(tx, a))
	}
	return l.GetMessage(), nil
}

// news returns the message that tells a peer how its ask stands.
func (r *Router) news(tx *raftstore.Tx, a *ask.Ask) *seamv1.Message {
	var journey []*seamv1.Step
	for step := range a.Steps(tx) {
		if len(journey) == peerSteps {
			break
		}
		journey = append(journey, &seamv1.Step{At: step.At, Words: clip(step.Words)})
	}
	if !a.Ended() {
		progress := &seamv1.Progress{Id: a.Origin.AskId, Journey: journey, Acts: actsToSend(tx, a)}
		return &seamv1.Message{Kind: &seamv1.Message_Progress{Progress: progress}}
	}
	reply := &seamv1.Reply{
		Id: a.Origin.AskId, Status: a.Status, Text: a.Reply, ServedBy: a.ServedBy,
		Signature: a.ReplySignature, Journey: journey, Erased: a.Erased,
	}
	reply.AllowanceUsed = a.GetLoan()
	reply.Acts = actsToSend(tx, a)
	reply.AllActs = true
	reply.ActsBytes = uint32(len(a.Reply) - len(a.Reason()))
	if spent := a.SpentInAll(); spent != nil {
		reply.Spend = &seamv1.Spend{TokensIn: spent.TokensIn, TokensOut: spent.TokensOut, Nanos: spent.Nanos}
	}
	reply.Result, reply.Receipt = r.Tools.ResultOf(tx, a)
	if len(reply.Result) > resultBytes || a.ReplyErased {
		reply.Result = nil
	}
	if a.ReplyErased { // its signature is of words that are gone
		reply.Status, reply.Text = ask.Failed, "it was answered, and the answer has since been forgotten"
	}
	return &seamv1.Message{Kind: &seamv1.Message_Reply{Reply: reply}}
}

// ownSpace is the path of a cell's universe.
const ownSpace = "own"

var spacePattern = regexp.MustCompile(`^[a-z0-9]{1,32}(/[a-z0-9]{1,32}){0,2}$`)

// space returns where an ask was asked, without the names of our levels. So what
// one floor tells a peer is not recalled by the next, and what we ask for another
// peer reaches nothing of ours.
func space(a *ask.Ask) string {
	const length = 16
	if a.ForPeer != "" {
		return record.Hash(a.ForPeer)[:length]
	}
	path := ""
	for level := a.Level(); level.Parent() != ""; level = level.Parent() {
		path = "/" + record.Hash(string(level))[:length] + path
	}
	return ownSpace + path
}
