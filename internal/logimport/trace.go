package logimport

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/recorder"
)

// VS Code's client and gopls write the same headings, both from the editor's side.
var (
	traceHeading = regexp.MustCompile(`^(Sending|Received) (request|notification|response) '([^']*?)(?: - \((.*?)\))?'(?: in (\d+)ms)?\.?`)
	traceOrphan  = regexp.MustCompile(`^Received response (\S+) without active response promise\.`)
	traceCode    = regexp.MustCompile(` \((-?\d+)\)\.$`)
)

// unknownError is the protocol's code for an error whose own is not in the log.
const unknownError = -32001

// A traced is a message of which only the heading has been read.
type traced struct {
	envelope
	from     recorder.Kind
	kind     string
	took     time.Duration
	optional bool // it can be whole without a body
}

// readHeading reports whether line is the heading of a message, and reads on if so.
func (p *parser) readHeading(line string) bool {
	m := traceHeading.FindStringSubmatch(head(line))
	if orphan := traceOrphan.FindStringSubmatch(head(line)); orphan != nil {
		m = []string{orphan[0], "Received", "response", "", orphan[1], ""}
	}
	if m == nil {
		return false
	}
	t := &traced{from: recorder.Server, kind: m[2]}
	if m[1] == "Sending" {
		t.from = recorder.Client
	}
	if t.kind != "notification" {
		t.ID = traceID(m[4])
	}
	if ms, err := strconv.ParseInt(m[5], 10, 32); err == nil {
		t.took = time.Duration(ms) * time.Millisecond
	}
	if p.origin.text = m[3]; t.kind == "response" {
		p.origin.text = "the response to " + m[3]
	} else {
		t.Method = m[3]
	}
	if why, failed := strings.CutPrefix(line[len(m[0]):], " Request failed: "); failed {
		p.readFailure(t, why)
		return true
	}
	if known := schema.Lookup(t.Method); t.kind == "request" {
		t.optional = known == nil || known.Params == nil
	}
	p.awaitBody(t)
	return true
}

// traceID takes digits for a number: the log does not tell 1 from "1".
func traceID(id string) json.RawMessage {
	if n, err := strconv.ParseInt(id, 10, 64); err == nil && strconv.FormatInt(n, 10) == id {
		return json.RawMessage(id)
	}
	quoted, _ := json.Marshal(id)
	return quoted
}

// readFailure reads an error's message, which can have many lines, up to its code.
func (p *parser) readFailure(t *traced, first string) {
	t.Error, t.optional = &failure{Code: unknownError}, true
	var message strings.Builder
	var more func(string, bool)
	more = func(line string, ok bool) {
		code := traceCode.FindStringSubmatch(tail(line))
		if code != nil {
			t.Error.Code, _ = strconv.Atoi(code[1])
			line = strings.TrimSuffix(line, code[0])
		}
		message.WriteString(line)
		if t.Error.Message = message.String(); !ok {
			p.sayTraced(t)
		} else if code != nil || message.Len() > maxMessage {
			p.awaitBody(t)
		} else {
			message.WriteByte('\n')
			p.more = more
		}
	}
	more(first, true)
}

func (p *parser) awaitBody(t *traced) {
	p.more = func(line string, ok bool) {
		label, value, _ := strings.Cut(line, ":")
		var member *json.RawMessage
		switch {
		case ok && line == "":
			p.awaitBody(t)
			return
		case label == "Params":
			member = &t.Params
		case label == "Result":
			member = &t.Result
		case label == "Error data":
			if t.Error == nil {
				t.Error = &failure{Code: unknownError}
			}
			member = &t.Error.Data
		case line != "No parameters provided." && line != "No result returned.":
			p.withoutBody(t)
			p.output("", line)
			return
		}
		p.traceVerbose = true
		if value = strings.TrimSpace(value); member == nil || value == "" {
			// A request with parameters that ends here has lost them.
			if known := schema.Lookup(t.Method); member != nil && known != nil && known.Params != nil && t.Method != "initialized" {
				p.lose(cutOff)
			} else {
				p.sayTraced(t)
			}
			return
		}
		p.gather(value, false, func(value []byte) {
			*member = value
			p.sayTraced(t)
		})
	}
}

// withoutBody takes a heading that stands alone. In a verbose trace only errors
// and requests without parameters do.
func (p *parser) withoutBody(t *traced) {
	if t.kind == "response" && t.from == recorder.Client {
		t.Error, t.optional = &failure{Code: unknownError, Message: "the log does not say why it failed"}, true
	}
	if t.optional && p.traceVerbose {
		p.sayTraced(t)
		return
	}
	p.traceVerbose = false
	p.say(entry{kind: bodilessEntry, text: p.origin.text, message: message{from: t.from}})
}

func (p *parser) sayTraced(t *traced) {
	if t.kind == "response" && t.Error == nil && t.Result == nil {
		t.Result = json.RawMessage("null")
	}
	p.sayMessage(t.from, t.encode(), entry{took: t.took})
}
