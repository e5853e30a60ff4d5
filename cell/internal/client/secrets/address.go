package secrets

import (
	"net/url"
	"slices"
	"strings"
)

// An Address is a URL, or else the name of the variable that has one with a secret in it.
type Address struct{ URL, Variable string }

// String returns the address as it may be shown and recorded.
func (a Address) String() string {
	if a.Variable != "" {
		return "the URL in $" + a.Variable
	}
	return Redact(a.URL)
}

// Resolve returns the URL on this node, and the parts of it that nothing may repeat.
func (a Address) Resolve() (address string, secrets []string, err error) {
	if a.Variable == "" {
		return a.URL, URLSecrets(a.URL), nil
	}
	address, err = Secret(a.Variable)
	if err != nil {
		return "", nil, err
	}
	secrets = URLSecrets(address)
	if u, err := url.Parse(address); err == nil {
		inPath := slices.DeleteFunc(strings.Split(u.Path, "/"), func(step string) bool { return !LooksSecret(step) })
		secrets = append(secrets, inPath...)
	}
	for _, secret := range secrets {
		if plain := unescaped(secret); plain != secret {
			secrets = append(secrets, plain)
		}
	}
	return address, secrets, nil
}
