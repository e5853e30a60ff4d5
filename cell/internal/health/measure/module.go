package measure

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A service is the measurements' acts, phrases and doors.
type service struct {
	cellwardv1.UnimplementedMeasurementServiceServer
	*kernel.Env
	grading *hold.Deed[terms]
}

// terms say whether replies are to be graded, and how.
type terms struct {
	On        bool    `json:"on"`
	Mind      string  `json:"mind,omitempty"`
	OneIn     uint32  `json:"one_in,omitempty"`
	USDPerDay float64 `json:"usd_per_day,omitempty"`
}

func turnOn(with string, oneIn uint32, usd float64) terms {
	return terms{true, rpc.Name(with), cmp.Or(oneIn, 1), cmp.Or(usd, 1)}
}

// Module returns what the measurements add to a cell.
func Module(env *kernel.Env) kernel.Module {
	s := &service{Env: env, grading: &hold.Deed[terms]{Kind: "grading.set", Weigh: weigh, Impact: impact, Run: setGrading}}
	return kernel.Module{
		Name:      "measure",
		Deeds:     []hold.Definition{s.grading},
		Phrases:   s.phrases(),
		Listeners: []ask.Listener{tally},
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterMeasurementServiceServer(r, s)
		},
		LeaderLoops: kernel.Loops{"grades": s.loopGrade},
	}
}

func (t terms) String() string {
	which := "every reply that a model writes"
	if t.OneIn > 1 {
		which = fmt.Sprintf("one in %d of the replies that models write", t.OneIn)
	}
	with := "a mind, other than the one that answered where the cell has two"
	if t.Mind != "" {
		with = "mind " + t.Mind
	}
	return fmt.Sprintf("%s goes, with what was asked, to %s, for up to %s a day",
		which, with, mind.Dollars(mind.Nanos(t.USDPerDay)))
}

func weigh(tx *raftstore.Tx, t terms) (hold.Terms, error) {
	switch {
	case !t.On:
		return hold.Terms{Class: hold.Routine, Words: "Turn grading off."}, nil
	case t.OneIn > maxOneIn:
		return hold.Terms{}, rpc.Invalid("one_in is at most %d", maxOneIn)
	case !(t.USDPerDay > 0 && t.USDPerDay <= maxUSDPerDay):
		return hold.Terms{}, rpc.Invalid("usd_per_day is above zero and at most 1,000,000")
	}
	words := "Turn grading on: " + t.String() + "."
	for m := range mind.All(tx) {
		if (t.Mind == "" || t.Mind == m.Name) && !m.Spec().Priced() {
			words += fmt.Sprintf(" Mind %s has no prices, so there the limit is %d tokens a day.", m.Name, unpricedTokensPerDay)
		}
	}
	_, err := mind.Find(tx, t.Mind)
	return hold.Terms{Class: hold.Consequential, Words: words}, err
}

func impact(tx *raftstore.Tx, t terms) (touches []*hold.Touch, _ error) {
	for m := range mind.All(tx) {
		if t.Mind == "" || t.Mind == m.Name {
			touches = append(touches, &hold.Touch{
				Kind: "mind", Name: m.Name, Words: "may be sent asks and replies of every level, at " + m.Spec().Address().String(),
			})
		}
	}
	return touches, nil
}

func setGrading(tx *raftstore.Tx, on hold.Occasion, t terms) error {
	said := "Grading is off."
	switch {
	case t.On:
		said = "Grading is on: " + t.String() + "."
		gradings.Put(tx, &Grading{Mind: t.Mind, OneIn: t.OneIn, UsdPerDay: t.USDPerDay})
	case gradings.Has(tx, ""):
		gradings.Delete(tx, "")
	default:
		return on.Done(tx, "Grading is off already.")
	}
	subject := record.Subject{
		"on": t.On, "mind": t.Mind, "one_in": uint64(t.OneIn), "nano_usd_per_day": mind.Nanos(t.USDPerDay),
	}
	if err := on.Append(tx, "grading.set", "grading", subject); err != nil {
		return err
	}
	return on.Done(tx, "%s", said)
}

func (s *service) phrases() []ask.Phrase {
	return []ask.Phrase{{
		Say: "show the measurements", Does: "Gives trust, recall, efficiency, experience and cost over the last 24 hours.",
		Opens: "show list what",
		Parse: ask.Pattern(
			`(?:(?:show|list)(?: me)?|what are)(?: the)?(?: five)? measurements|(?:show(?: me)?|what is) the operating state`),
		Do: s.sayMeasurements,
	}, {
		Say:   "thumbs up",
		Does:  "Gives your last reply in this session a thumb, up or down. “thumbs down for ID” names the ask.",
		Opens: "thumbs thumb", Parse: ask.Pattern(`thumbs? (up|down)(?: (?:(?:for|to|on) )?(?:ask )?([a-z2-7]{24}))?`),
		Do: s.sayThumb,
	}, {
		Say: "turn grading on", Does: "Has a mind grade replies, for trust. It spends money, so it holds for a Yes. " +
			"Add “with mind NAME”, “one in 10” or “up to $2 a day”.",
		Kind: ask.Objective, Governing: true, Opens: "turn",
		Parse: ask.Pattern(
			`turn (?:grading on|on grading)(?:,? with (?:the )?mind ([\w-]+))?(?:,? (?:for )?(?:one|1) (?:reply )?in ([1-9]\d{0,6}))?(?:,? (?:for )?up to \$ ?(\d{1,9}(?:\.\d+)?) a day)?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			oneIn, _ := strconv.ParseUint(m[1], 10, 32) // the pattern took numbers, or none
			t := turnOn(m[0], uint32(oneIn), 0)
			if m[2] != "" {
				t.USDPerDay, _ = strconv.ParseFloat(m[2], 64)
			}
			return s.grading.Ask(tx, a, t)
		},
	}, {
		Say: "turn grading off", Does: "Stops grading, at once.", Kind: ask.Objective, Governing: true, Opens: "turn",
		Parse: ask.Pattern(`turn (?:grading off|off grading)`),
		Do:    func(tx *raftstore.Tx, a *ask.Ask, _ []string) error { return s.grading.Ask(tx, a, terms{}) },
	}}
}

func (s *service) sayMeasurements(tx *raftstore.Tx, a *ask.Ask, _ []string) error {
	if a.Level().Parent() != "" {
		return rpc.Conflict("the measurements are of the whole cell; ask at the universe")
	}
	lines, all := []string{"Over the last 24 hours:"}, Read(tx)
	for _, name := range Names {
		lines = append(lines, "- "+name+": "+all[name].Words)
	}
	return s.Asks.Answer(tx, a, strings.Join(lines, "\n"))
}

func (s *service) sayThumb(tx *raftstore.Tx, a *ask.Ask, m []string) error {
	thumb, id := strings.ToLower(m[0]), strings.ToLower(m[1])
	replied := lastReply(tx, a)
	if id != "" {
		replied, _ = ask.Find(tx, id) // any fault but a missing row is kept by the transaction
		if replied == nil || replied.AskedBy != a.AskedBy || !a.Level().Contains(replied.Level()) {
			return rpc.Missing("you have no ask %s here", id)
		}
	} else if replied == nil {
		return rpc.Missing("no body has replied to you in this session; name the ask, as in “thumbs %s for ID”", thumb)
	}
	if err := s.thumb(tx, replied, thumb, s.Asks.Cause(a).Chain); err != nil {
		return err
	}
	return s.Asks.Answer(tx, a,
		fmt.Sprintf("Thumbs %s for the reply of %s to ask %s.", thumb, replied.Target(), replied.Id))
}
