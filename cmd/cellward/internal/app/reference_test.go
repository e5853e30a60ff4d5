package app

import (
	"flag"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/gateway"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

var rewrite = flag.Bool("rewrite", false, "write docs/reference.md afresh")

const referenceHead = `# Reference

An index of the commands, the API, the phrases and the kinds of fact,
[generated from the code](../CONTRIBUTING.md#commands).
`

func TestReference(t *testing.T) {
	want := referenceHead + commandTables() + doorTable() + accessTable() + phraseTable(t) + factTables()
	path := filepath.Join(repo, "docs", "reference.md")
	if *rewrite {
		check(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if string(must(os.ReadFile(path))) != want {
		t.Error("docs/reference.md is out of date: run go test ./cmd/cellward/internal/app -run Reference -rewrite")
	}
}

var cellEscapes = strings.NewReplacer("|", `\|`, "\n", " ")

func row(cells ...string) string {
	for i := range cells {
		cells[i] = cellEscapes.Replace(cells[i])
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func header(names ...string) string {
	return "\n" + row(names...) + strings.Repeat("|---", len(names)) + "|\n"
}

// code sets each of some words in a span of code.
func code(words ...string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

func commandTables() string {
	page := "\n## Commands\n\n`cellward COMMAND --help` has each one's arguments, flags and defaults. " +
		"[Commands](commands.md) has what they share.\n"
	root := newRoot("")
	for _, group := range root.Groups() {
		page += header(strings.TrimSuffix(group.Title, ":"), "Purpose")
		for _, top := range root.Commands() {
			if top.GroupID == group.ID && !top.Hidden {
				page += row(code(strings.TrimSpace(top.Name()+" "+subcommands(top))), top.Short)
			}
		}
	}
	return page
}

// subcommands returns those of a command as a choice, such as "ls|rm", in brackets if it takes arguments too.
func subcommands(cmd *cobra.Command) string {
	var names []string
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	choice := strings.Join(names, "|")
	if choice != "" && cmd.Use != cmd.Name() {
		return "[" + choice + "]"
	}
	return choice
}

// doorTable has a row for the doors of each .proto file that have the same access.
func doorTable() string {
	routes := make(map[string]map[string][]string)
	for _, m := range harness.EveryMethod() {
		file, access := m.ParentFile().Path(), accessOf(m)
		if routes[file] == nil {
			routes[file] = make(map[string][]string)
		}
		verb, path := harness.Route(m)
		routes[file][access] = append(routes[file][access], verb+" "+path)
	}
	page := "\n## Doors\n\nThe `.proto` files and `GET /openapi.json` describe each door and its fields. " +
		"[Doors](doors.md) has paging, retries, errors and limits.\n" + header("File", "[Access](#access)", "Doors") +
		row("", "open", code("GET /healthz", "GET /readyz", "GET /openapi.json"))
	for _, file := range slices.Sorted(maps.Keys(routes)) {
		link := fmt.Sprintf("[%s](../proto/%s)", strings.TrimSuffix(filepath.Base(file), ".proto"), file)
		for _, access := range accesses {
			if doors := routes[file][access.name]; doors != nil {
				page += row(link, access.name, code(doors...))
				link = ""
			}
		}
	}
	return page
}

// callers are the columns of the table of access, as docs/access.md describes them.
var callers = []string{
	"Owner", "Master", "Person", "Floor", "Script", "Governing script", "Lease", "Revoked", "No one",
}

// accesses are its rows: the status that each caller gets at a door with that access.
var accesses = []struct{ name, statuses string }{
	{"open", "200 200 200 200 200 200 200 200 200"},
	{"seat", "200 200 200 200 200 200 403 401 401"},
	{"universe", "200 200 200 403 200 200 403 401 401"},
	{"person", "200 200 200 200 403 403 403 401 401"},
	{"leaver", "409 200 200 200 403 403 403 401 401"},
	{"govern", "200 200 403 403 403 200 403 401 401"},
	{"master", "200 200 403 403 403 403 403 401 401"},
	{"owner", "200 403 403 403 403 403 403 401 401"},
	{"lease", "403 403 403 403 403 403 200 401 401"},
}

// accessOf names the row that a door's options give it.
func accessOf(m protoreflect.MethodDescriptor) string {
	access := proto.GetExtension(m.Options(), cellwardv1.E_Access).(cellwardv1.Access)
	limit := proto.GetExtension(m.Options(), cellwardv1.E_Limit).(cellwardv1.Limit)
	switch {
	case m.Name() == "RotateSecret":
		return "owner"
	case m.Name() == "Leave":
		return "leaver"
	case access == cellwardv1.Access_ACCESS_OPEN:
		return "open"
	case access == cellwardv1.Access_ACCESS_LEASE:
		return "lease"
	case access == cellwardv1.Access_ACCESS_GOVERN && limit == cellwardv1.Limit_LIMIT_PERSON:
		return "master"
	case access == cellwardv1.Access_ACCESS_GOVERN:
		return "govern"
	case limit == cellwardv1.Limit_LIMIT_PERSON:
		return "person"
	case limit == cellwardv1.Limit_LIMIT_UNIVERSE:
		return "universe"
	}
	return "seat"
}

func accessTable() string {
	page := "\n## Access\n\nThe status that each [kind of caller](access.md) gets for a well-formed call " +
		"about their own things, at their own level.\n" + header(slices.Concat([]string{"Access"}, callers)...)
	for _, access := range accesses {
		page += row(strings.Fields(access.name + " " + access.statuses)...)
	}
	return page
}

func phraseTable(t *testing.T) string {
	memory := cell.NewMemory()
	node := must(memory.Open(cell.Config{Cell: "one", Node: "n0"}))
	defer node.Close()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	door := must(gateway.Serve(listener, node, gateway.Config{}))
	defer door.Shutdown(t.Context())
	harness.Eventually(t, "the cell has booted", func() bool { return node.Ready() == nil && memory.Seat() != "" })
	c := must(client.New(client.Config{URLs: []string{fmt.Sprint("http://", listener.Addr())}, Seat: memory.Seat()}))
	defer c.Close()

	var anyone, governing []string
	for _, p := range must(c.ListPhrases(t.Context(), &cellwardv1.ListPhrasesRequest{PageSize: 1000})).Phrases {
		if p.Governing {
			governing = append(governing, p.Say)
		} else {
			anyone = append(anyone, p.Say)
		}
	}
	return "\n## Phrases\n\nWords that the cell [reads for itself](asking.md#the-kernels-phrases). " +
		"`cellward ask help` says what each does, and gives its other forms.\n\nFrom any seat:\n" + fenced(anyone) +
		"\nFrom a seat that governs:\n" + fenced(governing)
}

func fenced(lines []string) string {
	return "\n```text\n" + strings.Join(lines, "\n") + "\n```\n"
}

// factTables names every kind of fact, and describes those that an audit of calls reads.
func factTables() string {
	var described string
	events := make(map[string][]string)
	for _, kind := range cell.FactKinds() {
		topic, event, _ := strings.Cut(kind.Name, ".")
		events[topic] = append(events[topic], event)
		if topic == "hold" || topic == "tool" {
			described += row(code(kind.Name), kind.Says)
		}
	}
	page := "\n## Kinds of fact\n\nA fact of [the record](record.md) has the kind `TOPIC.EVENT`. " +
		"[kinds.go](../cell/internal/kernel/record/kinds.go) says what each means.\n" + header("Topic", "Events")
	for _, topic := range slices.Sorted(maps.Keys(events)) {
		page += row(code(topic), code(events[topic]...))
	}
	return page + "\nAn audit of approvals and tool calls reads these:\n" + header("Kind", "Says") + described
}
