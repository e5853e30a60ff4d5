package audit

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A scanner reads an export's lines. It names the changes that tools make to a
// file by themselves, since whoever sees those has not been cheated.
type scanner struct {
	from   *bufio.Reader
	line   []byte    // the latest, with its line feed
	number uint64    // of that line
	digest hash.Hash // of the lines before it
}

func newScanner(r io.Reader) *scanner {
	return &scanner{from: bufio.NewReaderSize(r, 64<<10), digest: sha256.New()}
}

const retake = "which an editor, a shell or Git on Windows may have done; " +
	"get the file as `cellward record export -o FILE` wrote it"

// first returns the first line.
func (s *scanner) first() ([]byte, error) {
	start, err := s.from.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// An export is verified as bytes. It is read as text only to say what became of it.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), start)
	if err != nil {
		return nil, err
	}
	var cause string
	switch {
	case len(start) == 0:
		cause = "the file is empty"
	case bytes.HasPrefix(bytes.TrimPrefix(text, []byte(`"`)), []byte("seq")):
		cause = "this is CSV, which has no proofs or signature; " +
			"export JSON Lines with `cellward record export --format jsonl`"
	case !bytes.Equal(text, start):
		cause = "the file was given a byte order mark (BOM) or turned into UTF-16, " + retake
	default:
		return s.next()
	}
	return nil, &Fault{Line: 1, Cause: cause}
}

// next returns a line without its line feed. It is good until the next call.
func (s *scanner) next() ([]byte, error) {
	s.digest.Write(s.line)
	s.line, s.number = s.line[:0], s.number+1
	for {
		part, err := s.from.ReadSlice('\n')
		s.line = append(s.line, part...)
		switch {
		case len(s.line) > maxLine:
			return nil, &Fault{Line: s.number, Cause: fmt.Sprintf("the line is longer than %d MiB", maxLine>>20)}
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return nil, &Fault{
				Line: s.number, Cause: "the file is cut off: an export ends with a signed trailer and a line feed",
			}
		case err != nil:
			return nil, err
		case bytes.HasSuffix(s.line, []byte("}\r\n")):
			return nil, &Fault{Line: s.number, Cause: "the line ending was changed to CRLF, " + retake}
		}
		return s.line[:len(s.line)-1], nil
	}
}

// end checks that there is nothing more to read.
func (s *scanner) end() error {
	_, err := s.from.ReadByte()
	switch {
	case err == nil:
		return &Fault{Line: s.number + 1, Cause: "something was added after the trailer"}
	case errors.Is(err, io.EOF):
		return nil
	}
	return err
}
