package llm

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

var (
	errTooLong     = errors.New("the model's answer is too long to take")
	errNotAnAnswer = errors.New("the model server's reply is not a model's answer; check its URL and API")
)

const brokeOffWords = "the model's answer broke off"

func brokeOff() error { return &failure{what: brokeOffWords} }

// failedWith is an error that the server sent in place of the rest of an answer.
func failedWith(body []byte) error {
	f := readFailure(body)
	f.what = "the model server " + f.meaning()
	return f
}

// readAnswer reads server-sent events or one JSON object. It goes by the first
// byte, since servers that ignore "stream" also mislabel what they send.
func readAnswer(body io.Reader, a api, d *draft) error {
	r := bufio.NewReaderSize(body, 512)
	for {
		c, _, err := r.ReadRune()
		if err != nil {
			return brokeOff()
		}
		if strings.ContainsRune(" \t\r\n\ufeff", c) {
			continue
		}
		_ = r.UnreadRune() // It cannot fail after a read.
		switch c {
		case '{', '[':
			return readWhole(r, a, d)
		case '<':
			return errNotAnAnswer
		}
		return readEvents(r, a, d)
	}
}

func readWhole(r io.Reader, a api, d *draft) error {
	data, err := io.ReadAll(io.LimitReader(r, maxEvent+1))
	if len(data) > maxEvent {
		return errTooLong
	}
	if err != nil || !json.Valid(data) {
		return brokeOff()
	}
	if data[0] == '[' { // as Gemini sends an error
		return failedWith(data)
	}
	if err := a.decode(data, d); err != nil {
		return err
	}
	if !d.finished {
		return errNotAnAnswer
	}
	return d.check()
}

// readEvents succeeds only if the server said that the answer was finished: a
// stream that just ends may have ended in the middle of a call.
func readEvents(r io.Reader, a api, d *draft) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 512), maxEvent)
	var data []byte
	for !d.closed && lines.Scan() {
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		switch string(field) {
		case "data":
			data = append(append(data, value...), '\n')
		case "error": // older llama.cpp
			return failedWith(value)
		}
		if len(data) > maxEvent {
			return errTooLong
		}
		// Events are taken as soon as they are whole, since not every server ends them with a blank line.
		switch event := bytes.TrimSpace(data); {
		case string(event) == "[DONE]":
			return nil
		case len(event) == 0:
		case string(field) == "data" && bytes.HasSuffix(event, []byte("}")) && json.Valid(event):
			if err := a.decode(event, d); err != nil {
				return err
			}
			if err := d.check(); err != nil {
				return err
			}
			data = data[:0]
		case len(lines.Bytes()) == 0:
			return brokeOff() // To skip the event could drop a piece from the middle of a call.
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong), errors.Is(err, errTooLong):
		return errTooLong
	case !d.finished:
		return brokeOff()
	}
	return nil
}
