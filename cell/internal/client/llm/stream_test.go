package llm

import (
	"strings"
	"testing"
	"testing/iotest"
)

// pieces is a stream with one piece of a call in each event, which ends with "stop".
func pieces(all ...string) string {
	var b strings.Builder
	for _, piece := range all {
		b.WriteString(`data: {"choices":[{"delta":{"tool_calls":[` + piece + "]}}]}\r\n\r\n: alive\r\n\r\n")
	}
	return b.String() + `data:{"choices":[{"delta":{},"finish_reason":"stop"}]}`
}

var streams = map[string]struct{ stream, want string }{
	"one index, with ids": {pieces(
		`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\":1}"}}`,
		`{"index":0,"id":"2","function":{"name":"a","arguments":"{\"x\":"}}`, `{"index":0,"function":{"arguments":"2}"}}`,
	), `a{"x":1} a{"x":2}`},
	"one index, no ids": {pieces(
		`{"function":{"name":"a","arguments":{"x":9007199254740993}}}`, `{"function":{"name":"a","arguments":{"x":2}}}`,
		`{"function":{"name":"a"}}`, `{"function":{"arguments":"{\"x\":3}"}}`, `{"function":{"name":"b","arguments":null}}`,
	), `a{"x":9007199254740993} a{"x":2} a{"x":3} b{}`},
	"interleaved": {pieces(
		`{"index":0,"id":"1","function":{"name":"a","arguments":"{"}}`,
		`{"index":1,"id":"2","function":{"name":"b","arguments":""}}`,
		`{"index":0,"function":{"arguments":"}"}}`,
	), `a{} b{}`},
	"id and name repeated": {pieces(
		`{"id":"1","function":{"name":"a","arguments":"{\"x\":"}}`, `{"id":"1","function":{"name":"a","arguments":"{}}"}}`,
		`{"id":"1","function":{"name":"a","arguments":""}}`,
	), `a{"x":{}}`},
	"not streamed": {
		"\ufeff\n" +
			`{"choices":[{"message":{"content":[{"type":"text","text":"hi"}],"tool_calls":[{"function":{"name":"a"}},{"function":{"name":"a"}}]}}]}`, "hi a{} a{}",
	},
	"an event of two lines": {"data: {\"choices\":[{\"delta\":\ndata: {\"content\":\"hi\"}}]}\n\ndata: [DONE]\n\n", "hi"},
	"a damaged event":       {"data: {\"choices\n\n" + pieces(), "the model's answer broke off"},
	"an error on the way":   {`data: {"error":{"message":"out of memory"}}`, "the model server failed: out of memory"},
	"a web page":            {"<html>", errNotAnAnswer.Error()},
	"another service":       {`{"status":"ok"}`, errNotAnAnswer.Error()},
}

func TestStreamsAsServersSendThem(t *testing.T) {
	for name, c := range streams {
		t.Run(name, func(t *testing.T) {
			var d draft
			if err := readAnswer(iotest.OneByteReader(strings.NewReader(c.stream)), &chat{}, &d); err != nil {
				equal(t, err.Error(), c.want)
				return
			}
			got := d.speech.whole()
			for _, call := range d.finishCalls(&toolbox{}, nil) {
				got += " " + call.Tool + call.Arguments
			}
			equal(t, strings.TrimSpace(got), c.want)
		})
	}
}

func TestAStreamThatStopsAnywhereIsNoAnswer(t *testing.T) {
	stream := streams["one index, with ids"].stream
	for n := range len(stream) {
		if readAnswer(strings.NewReader(stream[:n]), &chat{}, &draft{}) == nil {
			t.Fatalf("took %q", stream[:n])
		}
	}
}

func FuzzReadAnswer(f *testing.F) {
	for _, c := range streams {
		f.Add(c.stream)
	}
	f.Add(`{"type":"message","content":[{"type":"tool_use","name":"a","input":{}}]}`)
	f.Fuzz(func(t *testing.T, stream string) {
		for _, a := range []api{&chat{}, &anthropic{}, &responses{}} {
			var d draft
			if readAnswer(strings.NewReader(stream), a, &d) != nil {
				continue
			}
			seen := map[string]bool{}
			for _, call := range d.finishCalls(&toolbox{}, nil) {
				if seen[call.ID] || !wireSafe(call.ID) || call.Arguments == "" {
					t.Fatalf("got %+v", call)
				}
				seen[call.ID] = true
			}
		}
	})
}
