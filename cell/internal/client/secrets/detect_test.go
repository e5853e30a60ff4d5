package secrets

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestASecretInAURLIsFoundAndNeverRepeated(t *testing.T) {
	for _, address := range []string{
		"https://ada:sesame@h/mcp", "https://:sesame@h", "https://ada:se/same@h",
		"https://ada:a#sesame@h", "https://ada:12sesame@h:80",
		"https://h?key=sesame", "https://h/v1?api-version=1&api_key=sesame",
		"https://h?apiKey=sesame", "https://h?APIKEY=sesame",
		"https://h?exaApiKey=sesame", "https://h?access_token=sesame", "https://h?a=1;token=sesame", "https://h?%6bey=sesame",
		"https://h?client_secret=sesame", "https://h?password=sesame", "https://h?sv=1&sig=sesame", "https://h?code=sesame",
		"https://h?X-Amz-Signature=sesame", "https://h?subscription-key=sesame",
		"https://h?auth=sesame", "https://h#token=sesame",
		"https://h?k=sk-sesame", "https://h?id=a1sesame2b3c4d5e6f", "https://h?a1sesame2b3c4d5e6f", "https://ada:$esame@h",
		"https://h/sk-sesame-abcdefghijklmnop/mcp", "https://hooks.slack.com/services/T0/B0/sesame",
		"https://discord.com/api/webhooks/1/sesame",
	} {
		if err := CheckURL(address); err == nil || strings.Contains(err.Error(), "same") ||
			!strings.Contains(err.Error(), "url_env") {
			t.Errorf("%s: got %v", address, err)
		}
		if !WordsHaveSecret("add the server at <"+address+"> as docs") || strings.Contains(Redact(address), "same") {
			t.Errorf("%s is kept, as %s", address, Redact(address))
		}
	}
	for _, address := range []string{
		"https://h/openai/deployments/gpt?api-version=2024-10-21", "http://127.0.0.1:9000/@scope/mcp",
		"http://[::1]:80/mcp?by=a@b.example",
		"https://h?keywords=a&author=ada&max_tokens=5&tokenizer=bpe",
		"https://h?read_only=true&features=database,docs", "https://h?key=",
		"https://gateway.example/v1/0123456789abcdef0123456789abcdef/main", "https://h/sk-learn/mcp", "https://h/mcp#tools",
	} {
		if err := CheckURL(address); err != nil || WordsHaveSecret("add the server at "+address) ||
			Redact(address) != address {
			t.Errorf("%s is taken for a secret: %v", address, err)
		}
	}
	for line, want := range map[string]bool{
		"npx pg postgresql://ada:sesame@db/x": true, "serve --key sk-abcdefghijklmnopqrstuvwx": true,
		"at https://sesame@h": true,
		`sh -c 'pg "postgresql://ada:${DB}@db/x?sslkey=$KEY"'`: false,
		"uvx git+ssh://git@h/x":                                false, "npx server@1.2 /srv?": false,
	} {
		if HasSecret(line) != want {
			t.Errorf("%s: want %t", line, want)
		}
	}
}

func TestAKeyIsFoundWhateverIsAroundIt(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	noise := func() (text string) {
		for range dice.IntN(8) {
			text += string("a1/:@?#&;=%.[$"[dice.IntN(14)])
		}
		return text
	}
	for range 5000 {
		address := "https://h" + noise() + "?" + noise() + "&token=sesame&" + noise()
		if strings.Contains(Redact(address), "sesame") || CheckURL(address) == nil || !HasSecret(address) {
			t.Fatalf("%s is kept, as %s", address, Redact(address))
		}
	}
}
