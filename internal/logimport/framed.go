package logimport

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/recorder"
)

var (
	// A body has no line end, so the next header follows it on the same line.
	lengthHeader = regexp.MustCompile(`(?i)content-length: *\d+$`)
	anyHeader    = regexp.MustCompile(`^[A-Za-z]+(?:-[A-Za-z]+)+:`)
)

func isHeader(line string) bool { return anyHeader.MatchString(head(line)) }

func findFramed(line string) int {
	if line == "" || line[len(line)-1] < '0' || line[len(line)-1] > '9' {
		return -1
	}
	from := max(0, len(line)-len("content-length:     18446744073709551615"))
	if at := lengthHeader.FindStringIndex(line[from:]); at != nil {
		return from + at[0]
	}
	return -1
}

func (p *parser) readFramed(string) {
	p.more = func(line string, ok bool) {
		switch {
		case ok && (line == "" || isHeader(line)):
			p.readFramed("")
		case strings.HasPrefix(line, "{"):
			p.gather(line, false, func(body []byte) { p.sayMessage("", body, entry{}) })
		default:
			p.lose(cutOff)
		}
	}
}

// sides works out who sent each message of a raw stream. The zero value is ready.
type sides struct {
	last     recorder.Kind
	greeting bool // initialize has not been answered
	// oneSided is set if requests are seen without their answers, or the reverse.
	oneSided bool
	// waiting gives the method of each request, and lastID the editor's last number.
	waiting map[callKey]string
	lastID  int
	// sent counts each side's messages.
	sent   map[recorder.Kind]int
	client []string
}

func (s *sides) of(m *message) recorder.Kind {
	if s.waiting == nil || len(s.waiting) > maxTracked || m.Method == initialize {
		s.waiting, s.sent = map[callKey]string{}, map[recorder.Kind]int{}
	}
	m.from = s.certain(m)
	switch {
	case m.Method == initialize:
		s.greeting, s.oneSided = true, false
	case m.from == recorder.Server && m.IsResponse():
		s.greeting, s.oneSided = false, s.oneSided || !s.greeting
	case m.from == recorder.Client && s.last == recorder.Server:
		s.oneSided = false
	case m.from == recorder.Client:
		s.oneSided = s.oneSided || s.greeting
	case m.from == "":
		m.from = s.likely(m)
	}
	if m.IsRequest() {
		s.waiting[m.call()] = clip(m.Method)
	} else if m.IsResponse() {
		delete(s.waiting, m.call())
	}
	if n, ok := m.number(); ok && m.asks() {
		s.lastID = n
	}
	s.last = m.from
	s.sent[m.from]++
	return m.from
}

// certain returns the only side that can send m, or "".
func (s *sides) certain(m *message) recorder.Kind {
	if s.client == nil {
		for _, method := range schema.ClientMethods() {
			s.client = append(s.client, method.Name)
		}
	}
	switch {
	case m.IsResponse():
		var result struct{ Capabilities json.RawMessage }
		if bytes.Contains(m.Result, []byte(`"capabilities"`)) && json.Unmarshal(m.Result, &result) == nil && result.Capabilities != nil {
			return recorder.Server
		}
	case m.Method == "$/progress" || m.Method == "$/cancelRequest":
	case slices.Contains(s.client, m.Method):
		return recorder.Client
	case schema.Lookup(m.Method) != nil:
		return recorder.Server
	}
	return ""
}

func (s *sides) likely(m *message) recorder.Kind {
	id := clip(string(m.ID))
	editors, byEditor := s.waiting[callKey{true, id}]
	servers, byServer := s.waiting[callKey{false, id}]
	n, _ := m.number()
	client := false
	switch {
	case s.oneSided, s.sent[recorder.Server] == 0 && s.sent[recorder.Client] > 20:
		return s.last
	case m.IsResponse() && byEditor && byServer:
		// An editor answers at once, so its turn comes first.
		client = answers(servers, m) || !answers(editors, m)
	case m.IsResponse():
		// Most of what an editor answers is null.
		client = byServer || !byEditor && s.sent[recorder.Server] == 0 && s.sent[recorder.Client] > 0 && string(m.Result) == "null"
	case m.IsRequest():
		client = n == s.lastID+1
	case m.Method == "$/cancelRequest":
		_, theirs := s.waiting[callKey{false, clip(string(m.Target))}]
		_, ours := s.waiting[callKey{true, clip(string(m.Target))}]
		client = ours || !theirs
	}
	if client {
		return recorder.Client
	}
	return recorder.Server
}
