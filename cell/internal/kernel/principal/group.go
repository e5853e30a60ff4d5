package principal

import (
	"strings"

	"github.com/cellward/cellward/did/token"
)

// GroupPrefix begins an approver that stands for everyone in one of the provider's groups.
const GroupPrefix = "group:"

// IsGroup reports whether an approver is a group.
func IsGroup(approver string) bool { return strings.HasPrefix(approver, GroupPrefix) }

// CheckApprover returns an error unless text can name a person or a group.
func CheckApprover(text string) error { return token.CheckName(strings.TrimPrefix(text, GroupPrefix)) }
