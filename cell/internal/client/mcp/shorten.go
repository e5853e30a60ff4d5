package mcp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
)

var errTooLarge = fmt.Errorf("it sent a message of more than %d MiB", maxMessage>>20)

// A lineReader reads lines of JSON, and drops the end of any string that is
// longer than a result may be. So a huge file or image costs little memory, and
// the message around it, with its id, is still whole.
type lineReader struct {
	r         *bufio.Reader
	maxString int
	growing   func(bytes int) error // is told how long the line is so far; may be nil
}

func newLineReader(r io.Reader) *lineReader {
	return &lineReader{r: bufio.NewReader(r), maxString: maxString}
}

// next returns a line with its newline. The last may have none, and comes with an error.
func (l *lineReader) next() ([]byte, error) {
	var line []byte
	s := shortener{limit: l.maxString}
	for {
		chunk, err := l.r.ReadSlice('\n')
		line = s.append(line, chunk)
		if len(line) > maxMessage {
			return nil, errTooLarge
		}
		if l.growing != nil {
			if err := l.growing(len(line)); err != nil {
				return nil, err
			}
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

type shortener struct {
	limit    int
	inString bool
	length   int  // of the string so far
	escaped  bool // the last byte was the backslash of an escape
	hex      int  // digits of a \u escape still to come
	dropping bool
}

func (s *shortener) append(line, chunk []byte) []byte {
	if !s.dropping {
		line = slices.Grow(line, len(chunk))
	}
	for _, b := range chunk {
		switch {
		case !s.inString:
			s.inString, s.length = b == '"', 0
		case s.escaped:
			s.escaped = false
			if b == 'u' {
				s.hex = 4
			}
		case s.hex > 0:
			s.hex--
		case b == '"':
			s.inString, s.dropping = false, false
		default:
			s.escaped = b == '\\'
			if s.length > s.limit && !s.dropping {
				line, s.dropping = append(line, "[cut]"...), true
			}
		}
		if !s.dropping {
			line = append(line, b)
			s.length++
		}
	}
	return line
}
