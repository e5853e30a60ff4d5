package llm

import (
	"cmp"
	"net/url"
	"strings"
)

// A maker is what a well-known host wants, so that its URL and a model's name are enough.
type maker struct {
	api, keyVariable, path string
	newLimit               bool // as in chat
}

var makers = map[string]maker{
	"api.openai.com":                    {api: Responses, keyVariable: "OPENAI_API_KEY", newLimit: true},
	"api.anthropic.com":                 {api: Anthropic, keyVariable: "ANTHROPIC_API_KEY"},
	"generativelanguage.googleapis.com": {keyVariable: "GEMINI_API_KEY", path: "/v1beta/openai"},
	"api.deepseek.com":                  {keyVariable: "DEEPSEEK_API_KEY"},
	"openrouter.ai":                     {keyVariable: "OPENROUTER_API_KEY", path: "/api/v1"},
}

// Azure has a host for each resource, and an older form of path with a deployment and a dated version.
var (
	azure        = maker{api: Responses, keyVariable: "AZURE_OPENAI_API_KEY", path: "/openai/v1", newLimit: true}
	azureDomains = []string{".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com"}
)

const (
	azureDeployments = "/openai/deployments/"
	azureVersion     = "2024-10-21"
)

func makerOf(u *url.URL) maker {
	host := strings.ToLower(u.Hostname())
	for _, domain := range azureDomains {
		if strings.HasSuffix(host, domain) {
			return azure
		}
	}
	return makers[host]
}

func isAzure(u *url.URL) bool {
	return makerOf(u) == azure || strings.Contains(u.Path, azureDeployments)
}

// APIAt returns the API that a URL suggests, by its path or else by its host.
func APIAt(address string) string {
	u, err := parseURL(strings.TrimSpace(address))
	if err != nil {
		return Chat
	}
	switch path := strings.TrimRight(u.Path, "/"); {
	case strings.HasSuffix(path, "/chat/completions"), strings.Contains(path, azureDeployments):
		return Chat
	case strings.HasSuffix(path, "/responses"):
		return Responses
	case strings.HasSuffix(path, "/messages"):
		return Anthropic
	}
	return cmp.Or(makerOf(u).api, Chat)
}

// KeyVariableAt returns the variable in which the maker at a URL has people keep its key. It is "" for any
// other host, and without TLS.
func KeyVariableAt(address string) string {
	u, err := parseURL(strings.TrimSpace(address))
	if err != nil || u.Scheme != "https" {
		return ""
	}
	return makerOf(u).keyVariable
}

// WithScheme returns a URL that was typed with no scheme as it is meant: http on loopback, and https elsewhere.
func WithScheme(address string) string {
	address = strings.TrimSpace(address)
	if u, err := parseURL(address); err == nil && !strings.Contains(address, "://") {
		return u.Scheme + "://" + address
	}
	return address
}
