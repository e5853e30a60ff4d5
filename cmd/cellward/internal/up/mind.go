package up

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/cellward/cellward/cell"
)

const defaultMind = "default"

// mindFlags are the one-line way to give a cell a model.
type mindFlags struct {
	url, urlEnv, model, api, keyEnv string
}

func (m *mindFlags) declare(f *pflag.FlagSet) {
	f.StringVar(&m.url, "mind", "",
		"a model server's URL, such as http://127.0.0.1:11434/v1; the librarian thinks with it")
	f.StringVar(&m.urlEnv, "mind-url-env", "",
		"in place of --mind: the variable that has the URL, if that has a secret in it")
	f.StringVar(&m.model, "model", "", "the model that --mind is asked for")
	f.StringVar(&m.api, "mind-api", "", "openai, responses or anthropic (default: the one that the URL suggests)")
	f.StringVar(&m.keyEnv, "mind-key-env", "",
		"the variable that has the mind's key (default: the maker's, such as OPENAI_API_KEY, at its own host)")
}

func (m mindFlags) given() bool { return m.url != "" || m.urlEnv != "" }

func (m mindFlags) check() error {
	switch {
	case m.url != "" && m.urlEnv != "":
		return errors.New("give --mind or --mind-url-env, and not both")
	case !m.given() && m != mindFlags{}:
		return errors.New("--model, --mind-api and --mind-key-env go with --mind, the model server's URL")
	case m.given() && m.model == "":
		return errors.New("--mind needs --model, the model's name at that server")
	}
	return nil
}

// An entry is one item of a manifest's list.
type entry map[string]any

func (m mindFlags) entry() entry {
	address, keyEnv := cell.MindAt(m.url)
	return entry{
		"name": defaultMind, "url": address, "url_env": m.urlEnv, "model": strings.TrimSpace(m.model),
		"api": strings.ToLower(strings.TrimSpace(m.api)), "key_env": cmp.Or(m.keyEnv, keyEnv),
	}
}

// addTo returns a manifest, which may be nil, with the mind first among its minds
// and given to the librarian, unless that has a way of thinking already.
func (m mindFlags) addTo(given *cell.Manifest) (*cell.Manifest, error) {
	if !m.given() {
		return given, nil
	}
	var lists struct{ Minds, Crew []entry }
	whole := make(map[string]any)
	if given != nil {
		text, err := given.MarshalJSON()
		if err = errors.Join(err, json.Unmarshal(text, &lists), json.Unmarshal(text, &whole)); err != nil {
			return nil, err
		}
	}
	named := func(name string) func(entry) bool { return func(e entry) bool { return e["name"] == name } }
	if !slices.ContainsFunc(lists.Crew, named("librarian")) {
		lists.Crew = append(lists.Crew, entry{"name": "librarian"})
	}
	if librarian := lists.Crew[slices.IndexFunc(lists.Crew, named("librarian"))]; librarian["mind"] == nil {
		librarian["mind"] = defaultMind
	}
	whole["minds"], whole["crew"] = slices.Insert(slices.DeleteFunc(lists.Minds, named(defaultMind)),
		0, m.entry()), lists.Crew
	text, err := json.Marshal(whole)
	if err != nil {
		return nil, err
	}
	both, err := cell.ParseManifest(text)
	if err != nil {
		words := mindFault.ReplaceAllStringFunc(err.Error(), func(place string) string {
			return flagOfKey[mindFault.FindStringSubmatch(place)[1]]
		})
		return nil, errors.New(strings.Replace(words, "as url_env", "as url_env, with --mind-url-env", 1))
	}
	return both, nil
}

// A fault of the mind's entry is told as one of the flag that gave it.
var (
	mindFault = regexp.MustCompile(`line \d+: minds\[0\]\.(url_env|url|model|api|key_env)`)
	flagOfKey = map[string]string{
		"url": "--mind", "url_env": "--mind-url-env", "model": "--model", "api": "--mind-api", "key_env": "--mind-key-env",
	}
)
