package manifest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/text/celexpr"
)

// A Policy gives some calls a class and approvers, by their arguments or by what they add up to.
type Policy struct {
	Name  string   `json:"name,omitempty"`
	Scope string   `json:"scope,omitempty"` // as a Level's
	Tools []string `json:"tools,omitempty"`
	When  string   `json:"when,omitempty"`
	Limit *Limit   `json:"limit,omitempty"`

	Class     string   `json:"class,omitempty"` // Parse fills in "consequential"
	Approvers []string `json:"approvers,omitempty"`
	Quorum    int      `json:"quorum,omitempty"`
	FourEyes  bool     `json:"four_eyes,omitempty"`
}

// A Limit has its policy apply only to a call that would take a total past AtMost.
type Limit struct {
	Sum    string   `json:"sum,omitempty"`
	Count  bool     `json:"count,omitempty"`
	By     string   `json:"by,omitempty"`
	Per    Duration `json:"per,omitempty"`
	AtMost string   `json:"at_most,omitempty"` // a decimal, kept as text so that it is exact
}

func (c checker) policy(path string, p *Policy) string {
	c.name(path+".name", p.Name)
	c.scope(path+".scope", &p.Scope)
	c.policyTools(path+".tools", p.Tools)
	p.When = strings.TrimSpace(p.When)
	if p.When != "" {
		c.expression(path+".when", p.When, celexpr.Condition)
	}
	if p.Limit != nil {
		c.limit(path+".limit", p.Limit)
	}
	p.Class = cmp.Or(p.Class, "consequential")
	c.oneOf(path+".class", p.Class, "routine", "consequential", "grave", "forbidden")
	c.each(path+".approvers", p.Approvers, c.approver)
	c.quorum(path, p.Quorum, p.Approvers)
	switch holds := p.Class != "routine" && p.Class != "forbidden"; {
	case !holds && (len(p.Approvers) > 0 || p.FourEyes):
		c.fault(path+".class", "a call that is %s takes nobody's Yes: remove the class, or approvers and four_eyes", p.Class)
	case p.Class == "routine" && p.Limit != nil:
		c.fault(path+".class", "a limit applies to the call that would pass it, so make this forbidden or have it hold")
	}
	return p.Name
}

func (c checker) policyTools(path string, tools []string) {
	if len(tools) == 0 {
		c.fault(path, "this is required: list SERVER/TOOL or SERVER/*")
	}
	for i, tool := range tools {
		if !strings.Contains(tool, "/") {
			c.fault(item(path, i), "write SERVER/TOOL or SERVER/*")
		}
		if _, cell := AtPeer(tool); cell != "" {
			c.fault(item(path, i), "a call to a peer's tool is under that cell's policies, and not under this one's")
		}
	}
	c.tools(path, tools)
}

func (c checker) expression(path, text string, want celexpr.Result) {
	if _, err := celexpr.Compile(text, want); err != nil {
		c.fault(path, "%s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
}

var plainDecimal = regexp.MustCompile(`^\d{1,30}(\.\d{1,30})?$`)

func (c checker) limit(path string, l *Limit) {
	const longest = 366 * 24 * time.Hour
	l.Sum, l.By = strings.TrimSpace(l.Sum), strings.TrimSpace(l.By)
	if l.Sum != "" {
		c.expression(path+".sum", l.Sum, celexpr.Amount)
	}
	if l.By != "" {
		c.expression(path+".by", l.By, celexpr.Key)
	}
	if per := time.Duration(l.Per); per < time.Second || per > longest {
		c.fault(path+".per", "write how far back it counts, from 1s to 366d")
	}
	l.AtMost = strings.ReplaceAll(strings.TrimSpace(l.AtMost), "_", "")
	if !plainDecimal.MatchString(l.AtMost) {
		c.fault(path+".at_most", "write a number such as 50000 or 99.50, with no commas and no sign of currency")
	}
	if (l.Sum != "") == l.Count {
		c.fault(path, "give sum, or count: true, and not both")
	}
}

func (c checker) approver(path, name string) {
	c.name(path, strings.TrimPrefix(name, principal.GroupPrefix))
}

// quorum checks the key of that name in the entry at path.
func (c checker) quorum(path string, quorum int, approvers []string) {
	if quorum > 1 && quorum > len(approvers) && !slices.ContainsFunc(approvers, principal.IsGroup) {
		c.fault(path+".quorum", "this takes at least %d approvers beside it, and there are %d", quorum, len(approvers))
	}
}
