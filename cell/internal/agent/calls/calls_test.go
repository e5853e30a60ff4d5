package calls

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/search"
	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// fill enters so many batches of calls. The first of each is a payment, of ten dollars for each batch before it.
func fill(t testing.TB, store *raftstore.Store, batches, size int) {
	for batch := range batches {
		storetest.Update(t, store, func(tx *raftstore.Tx) error {
			for i := range size {
				c := &Call{Id: rpc.NewID(), Tool: fmt.Sprint("files/read", i%7), Scope: "u:one", AskedBy: "ada"}
				if i == 0 {
					c.Tool = "bank/pay"
				}
				c.Arguments = record.Attach(tx, fmt.Sprintf(`{"usd":%d}`, 10*batch))
				c.Begin(tx)
				c.End(tx, ask.ActRan, record.Attach(tx, "done"))
			}
			return nil
		})
	}
}

func pageOf(t testing.TB, store *raftstore.Store, req *cellwardv1.ListCallsRequest) *cellwardv1.ListCallsResponse {
	var page *cellwardv1.ListCallsResponse
	read, err := search.Read(req.Tool, req)
	if err == nil {
		q := query{read, "u:one"}
		err = store.View(t.Context(), func(tx *raftstore.Tx) error {
			page, err = q.page(tx, req)
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func TestPagesGiveEachCallOnceNewestFirst(t *testing.T) {
	store := storetest.Open(t)
	fill(t, store, 6, 3)
	for _, req := range []*cellwardv1.ListCallsRequest{
		{Tool: "bank/pay"}, {Tool: "bank/*"}, {Person: "ada", Where: `tool == "bank/pay"`}, {Where: `tool == "bank/pay"`},
	} {
		got := ""
		for req.PageSize = 4; got == "" || req.PageToken != ""; got += "|" {
			page := pageOf(t, store, req)
			for _, c := range page.Calls {
				got += c.Arguments[len(`{"usd":`):]
			}
			req.PageToken = page.NextPageToken
		}
		if got != "50}40}30}20}|10}0}|" {
			t.Errorf("%v gives %s", req, got)
		}
	}
}

func TestEverySearchFindsWhatAScanWould(t *testing.T) {
	store, rng := storetest.Open(t), rand.New(rand.NewPCG(2, 1))
	tools, people := []string{"bank/pay", "bank/balance", "files/read"}, []string{"ada", "lin", "max"}
	type entered struct {
		*Call
		to int
	}
	var all []entered
	storetest.Update(t, store, func(tx *raftstore.Tx) error {
		for range 300 {
			c := entered{&Call{Id: rpc.NewID(), Scope: "u:one"}, rng.IntN(4)}
			c.Tool, c.AskedBy = tools[rng.IntN(3)], people[rng.IntN(3)]
			lines, _ := json.Marshal(rng.Perm(mostMentions * rng.IntN(2))) // half have too many values to list
			c.Arguments = record.Attach(tx, fmt.Sprintf(`{"to":"V%d","lines":%s}`, c.to, lines))
			c.Begin(tx)
			all = append(all, c)
		}
		return nil
	})
	for _, tool := range []string{"", "bank/pay", "bank/*"} {
		for _, person := range []string{"", "ada", "eve"} {
			for to, value := range map[int]string{-1: "", 2: " v2", 9: "v9"} {
				var got, want []string
				for _, c := range slices.Backward(all) {
					named := strings.HasPrefix(c.Tool, strings.TrimSuffix(tool, "*"))
					if named && (person == "" || person == c.AskedBy) && (value == "" || to == c.to) {
						want = append(want, c.Id)
					}
				}
				req := &cellwardv1.ListCallsRequest{Tool: tool, Person: person, Value: value, PageSize: 7}
				for more := true; more; more = req.PageToken != "" {
					page := pageOf(t, store, req)
					for _, c := range page.Calls {
						got = append(got, c.Id)
					}
					req.PageToken = page.NextPageToken
				}
				if !slices.Equal(got, want) {
					t.Errorf("%v finds %d calls, and should find %d", req, len(got), len(want))
				}
			}
		}
	}
}

// BenchmarkFirstPage finds the payments of over $1,000 among 1,000,000 calls of other tools.
func BenchmarkFirstPage(b *testing.B) {
	store := storetest.Open(b)
	fill(b, store, 1000, 1001)
	for b.Loop() {
		page := pageOf(b, store, &cellwardv1.ListCallsRequest{Tool: "bank/pay", Where: "args.usd > 1000"})
		if len(page.Calls) != 100 {
			b.Fatal(page)
		}
	}
}
