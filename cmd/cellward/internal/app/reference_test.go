package app

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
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

Every command, door, phrase and kind of fact. This page is [generated from the code](../CONTRIBUTING.md#commands).
`

func TestReference(t *testing.T) {
	want := referenceHead + commandTables() + doorTable() + accessTable() + phraseTable(t) + factTable()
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

// code sets words in a span of code, unless there are none.
func code(words string) string {
	if words == "" {
		return ""
	}
	return "`" + words + "`"
}

// sharedFlags are those that docs/commands.md explains once for all commands.
var sharedFlags = []string{"json", "seat-file", "ca-file"}

func commandTables() string {
	page := "\n## Commands\n\nA command's own help explains each flag. " +
		"[Commands](commands.md) has those that all share.\n"
	root := newRoot("")
	for _, group := range root.Groups() {
		page += "\n### " + strings.TrimSuffix(group.Title, ":") + "\n" + header("Command", "What it does", "Flags")
		for _, top := range root.Commands() {
			walk(top, func(cmd *cobra.Command) {
				if top.GroupID == group.ID && !cmd.HasSubCommands() && !cmd.Hidden {
					use := strings.TrimPrefix(cmd.Parent().CommandPath()+" "+cmd.Use, "cellward ")
					page += row(code(use), cmd.Short, strings.Join(ownFlags(cmd), " "))
				}
			})
		}
	}
	return page
}

func ownFlags(cmd *cobra.Command) (names []string) {
	shared := sharedFlags
	if cmd.Flags().Lookup("seat-file") != nil {
		shared = slices.Concat(shared, []string{"url", "cell"})
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden && !slices.Contains(shared, f.Name) {
			names = append(names, code("--"+f.Name))
		}
	})
	return names
}

// doors returns the methods in the order of their paths.
func doors() []protoreflect.MethodDescriptor {
	return slices.SortedFunc(slices.Values(harness.EveryMethod()), func(a, b protoreflect.MethodDescriptor) int {
		verbA, pathA := harness.Route(a)
		verbB, pathB := harness.Route(b)
		return cmp.Or(cmp.Compare(pathA, pathB), cmp.Compare(verbA, verbB))
	})
}

func doorTable() string {
	var described struct {
		Paths map[string]map[string]struct{ Summary, Description string }
	}
	if err := json.Unmarshal([]byte(cellwardv1.OpenAPI), &described); err != nil {
		panic(err)
	}
	page := "\n## Doors\n\nA GET takes its fields in the query, and a POST as JSON. " +
		"[Doors](doors.md) has the shapes, paging and errors.\n" + header("Door", "What it does", "Takes", "Gives")
	for _, m := range doors() {
		verb, path := harness.Route(m)
		op := described.Paths[path][strings.ToLower(verb)]
		does := strings.TrimSpace(op.Summary + " " + op.Description)
		page += row(code(verb+" "+path), does, code(fieldNames(m.Input(), path)), gives(m))
	}
	return page
}

var pagingField = regexp.MustCompile(`^(next_)?page_(size|token)$`)

// fieldNames lists a message's fields, but for those of paging and those in the path.
func fieldNames(message protoreflect.MessageDescriptor, path string) string {
	var names []string
	for i := range message.Fields().Len() {
		name := string(message.Fields().Get(i).Name())
		if !pagingField.MatchString(name) && !strings.Contains(path, "{"+name+"}") {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

func gives(m protoreflect.MethodDescriptor) string {
	name := string(m.Output().Name())
	switch {
	case m.IsStreamingServer():
		return "A stream"
	case strings.HasSuffix(name, "Response"):
		return code("{" + fieldNames(m.Output(), "") + "}")
	}
	return name
}

// A caller is a column of the table of access, as docs/access.md describes it.
type caller struct {
	name              string
	opens             []cellwardv1.Access
	isToken, confined bool
}

func (c caller) status(m protoreflect.MethodDescriptor) string {
	access := proto.GetExtension(m.Options(), cellwardv1.E_Access).(cellwardv1.Access)
	limit := proto.GetExtension(m.Options(), cellwardv1.E_Limit).(cellwardv1.Limit)
	switch {
	case access == cellwardv1.Access_ACCESS_OPEN:
		return "200"
	case c.opens == nil:
		return "401"
	case !slices.Contains(c.opens, access),
		limit == cellwardv1.Limit_LIMIT_PERSON && c.isToken,
		limit == cellwardv1.Limit_LIMIT_UNIVERSE && c.confined,
		m.Name() == "RotateSecret" && c.name != "Owner":
		return "403"
	case c.name == "Owner" && m.Name() == "Leave":
		return "409"
	}
	return "200"
}

func accessTable() string {
	use := []cellwardv1.Access{
		cellwardv1.Access_ACCESS_RETRIEVE, cellwardv1.Access_ACCESS_WRITE, cellwardv1.Access_ACCESS_TOOLS,
	}
	govern := slices.Concat(use, []cellwardv1.Access{cellwardv1.Access_ACCESS_GOVERN})
	callers := []caller{
		{name: "Owner", opens: govern},
		{name: "Master", opens: govern},
		{name: "Person", opens: use},
		{name: "Floor", opens: use, confined: true},
		{name: "Script", opens: use, isToken: true},
		{name: "Governing script", opens: govern, isToken: true},
		{name: "Lease", opens: []cellwardv1.Access{cellwardv1.Access_ACCESS_LEASE}},
		{name: "Revoked"},
		{name: "No one"},
	}
	line := func(first string, cell func(caller) string) []string {
		cells := []string{first}
		for _, c := range callers {
			cells = append(cells, cell(c))
		}
		return cells
	}
	page := "\n## Access\n\nThe status that each [kind of caller](access.md) gets.\n" +
		header(line("Door", func(c caller) string { return c.name })...)
	for _, path := range []string{"/healthz", "/readyz", "/openapi.json"} {
		page += row(line(code("GET "+path), func(caller) string { return "200" })...)
	}
	for _, m := range doors() {
		verb, path := harness.Route(m)
		page += row(line(code(verb+" "+path), func(c caller) string { return c.status(m) })...)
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

	page := "\n## Phrases\n\nWords that the cell [reads for itself](asking.md#the-kernels-phrases).\n" +
		header("Say", "What happens", "For")
	for _, p := range must(c.ListPhrases(t.Context(), &cellwardv1.ListPhrasesRequest{PageSize: 1000})).Phrases {
		who := "Anyone"
		if p.Governing {
			who = "Governing seats"
		}
		page += row(code(p.Say), p.Does, who)
	}
	return page
}

func factTable() string {
	page := "\n## Kinds of fact\n\nWhat [the record](record.md) holds.\n" + header("Kind", "Says")
	for _, kind := range cell.FactKinds() {
		page += row(code(kind.Name), kind.Says)
	}
	return page
}
