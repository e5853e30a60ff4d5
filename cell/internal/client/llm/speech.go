package llm

import "strings"

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// A speech is a model's text without the thinking that some servers leave in it. That is whatever lies between
// tags which open a line, or before an end tag whose start was in the prompt. A tag in quotes is only words.
type speech struct {
	said     strings.Builder
	held     string // what may be the start of a tag
	thinking bool
	midLine  bool // the line so far has more than spaces
	tagged   bool // a tag has been seen, so a lone end tag is only words
	thought  bool // some thinking has been dropped
}

func (s *speech) add(piece string) {
	rest := s.held + piece
	s.held = ""
	for {
		at := strings.IndexByte(rest, '<')
		if at < 0 {
			s.say(rest)
			return
		}
		s.say(rest[:at])
		rest = rest[at:]
		switch {
		case strings.HasPrefix(rest, thinkOpen):
			s.open()
			rest = rest[len(thinkOpen):]
		case strings.HasPrefix(rest, thinkClose):
			s.close()
			rest = rest[len(thinkClose):]
		case strings.HasPrefix(thinkOpen, rest), strings.HasPrefix(thinkClose, rest):
			s.held = rest
			return
		default:
			s.say("<")
			rest = rest[1:]
		}
	}
}

func (s *speech) say(text string) {
	if s.thought && s.said.Len() == 0 {
		text = strings.TrimLeft(text, " \t\r\n")
	}
	if s.thinking || text == "" {
		return
	}
	s.said.WriteString(text)
	newline := strings.LastIndexByte(text, '\n')
	s.midLine = s.midLine && newline < 0 || strings.TrimSpace(text[newline+1:]) != ""
}

func (s *speech) open() {
	s.tagged = true
	if s.midLine {
		s.say(thinkOpen)
		return
	}
	s.thinking = true
}

func (s *speech) close() {
	said := s.said.String()
	quoted := said != "" && strings.ContainsAny(said[len(said)-1:], "`\"'")
	switch {
	case s.thinking:
		s.thinking, s.thought = false, true
	case s.tagged || quoted:
		s.say(thinkClose)
	default:
		s.said.Reset()
		s.tagged, s.thought, s.midLine = true, true, false
	}
}

// whole returns all that was said, once no more will come.
func (s *speech) whole() string {
	s.say(s.held)
	s.held = ""
	return s.said.String()
}
