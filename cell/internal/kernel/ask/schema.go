package ask

import (
	"encoding/json"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/cellward/cellward/cell/internal/client/schema"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// An ask may have a JSON Schema for its reply. End lets no other reply through, whoever gives it.

// readSchema returns the text of a schema that a door was given as an object or as text, or "" for none.
func readSchema(given *structpb.Value) (string, error) {
	text, isText := given.AsInterface().(string)
	if !isText && given.AsInterface() != nil {
		written, err := json.Marshal(given.AsInterface())
		if err != nil {
			return "", rpc.Invalid("reply_schema: %v", err)
		}
		text = string(written)
	}
	if text == "" {
		return "", nil
	}
	if _, err := schema.OfReply(text); err != nil {
		return "", rpc.Invalid("reply_schema cannot be used: %v", err)
	}
	return text, nil
}

var errSchemaNotForABody = rpc.Invalid("reply_schema is for words that one body answers, " +
	"and not for a plan, an intention or a phrase of the kernel's; begin with the body's name, or with “thought:”")

// ReplySchema returns the schema that the ask's reply must fit, or "".
func (a *Ask) ReplySchema(tx *raftstore.Tx) string {
	if !a.HasReplySchema {
		return ""
	}
	text, _ := a.Text(tx) // any fault is kept by the transaction
	return text.GetReplySchema()
}

// DefaultReplySchema gives the ask its body's schema, unless it has one of its own. The caller stores the ask.
func (a *Ask) DefaultReplySchema(tx *raftstore.Tx, ofBody string) error {
	if a.HasReplySchema || ofBody == "" {
		return nil
	}
	text, err := a.Text(tx)
	if err != nil {
		return err
	}
	a.HasReplySchema, text.ReplySchema = true, ofBody
	texts.Put(tx, text)
	return nil
}

// CheckReply says why a text cannot be the ask's reply.
func (a *Ask) CheckReply(tx *raftstore.Tx, reply string) error {
	text := a.ReplySchema(tx)
	if text == "" {
		return nil
	}
	wanted, err := schema.OfReply(text)
	if err != nil {
		return err
	}
	return wanted.Check(reply)
}
