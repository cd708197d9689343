package executor

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/executor/internal/oracle"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/internal/transcript"
	"github.com/lspproxy/lspproxy/internal/workspace"
)

const (
	// maxFaults bounds what a flooding server can add to one case.
	maxFaults = 16
	// maxQuote is how much of an offending message a finding shows.
	maxQuote = 600
)

// A watch is what the oracles keep about one process.
type watch struct {
	// faults, suspects, logs and excused are those of the current case.
	faults   []fault
	suspects []*call  // whose error tells of a panic
	logs     []string // that tell of one
	// excused is set once the case has sent an invalid request.
	excused bool
	// misled is set once the server was sent something after which we cannot
	// tell what it owes.
	misled bool

	// changes counts the changes to texts, and edited is set once one was not an open.
	changes int
	edited  bool
	// answered holds the calls of this case and of the one before.
	answered [2]map[int64]*call
	legend   oracle.Legend
	tokens   map[string]oracle.Tokens // the last whole ones, by URI
	delta    *delta                   // not yet compared with the full result
}

// A fault is a failure that an oracle found.
type fault struct {
	outcome Outcome
	Failure
	evidence transcript.Evidence
	// says is the clause of a panic's Detail that quotes the server.
	says string
}

func (s *server) watches(o Outcome) bool { return !slices.Contains(s.target.opts.NoOracles, o) }

func (s *server) addFault(f fault) {
	known := slices.ContainsFunc(s.faults, func(other fault) bool { return other.Signature == f.Signature })
	if !known && !s.misled && s.watches(f.outcome) && len(s.faults) < maxFaults {
		s.faults = append(s.faults, f)
	}
}

// violation notes a breach of the protocol in the reply to c, which may have no id.
func (s *server) violation(c *call, found *oracle.Fault) {
	if found == nil {
		return
	}
	quote := strings.ToValidUTF8(string(found.Evidence[:min(len(found.Evidence), maxQuote)]), "")
	signature := found.Problem
	if c.method != "" {
		signature = oracle.Feature(c.method) + ": " + signature
		found.Detail = fmt.Sprintf("In %s: %s", c.method, found.Detail)
	}
	s.addFault(fault{
		outcome:  Protocol,
		Failure:  Failure{Signature: signature, Title: signature, Detail: s.scratch.hide(found.Detail + "\n\n" + quote), Step: c.Step},
		evidence: transcript.Evidence{ID: c.id, Quote: memberName(c.Result, found.Evidence) + quote},
	})
}

var nameAtEnd = regexp.MustCompile(`"\w+":\s*$`)

// memberName returns the name that is written before a value, which by itself may
// be too short to recognise.
func memberName(message, value []byte) string {
	const longest = 64
	// The value is a slice of the message, unless the oracle made it.
	if at := cap(message) - cap(value); at >= 0 && at <= len(message) && bytes.HasPrefix(message[at:], value) {
		return string(nameAtEnd.Find(message[max(0, at-longest):at]))
	}
	return ""
}

// takeFaults ends the case for the oracles.
func (s *server) takeFaults() []fault {
	faults := s.faults
	s.faults, s.suspects, s.logs, s.excused = nil, nil, nil, false
	s.answered = [2]map[int64]*call{{}, s.answered[0]}
	return faults
}

// document returns what is known of the file at uri, as it was after so many changes.
func (s *server) document(uri string, changes int) (doc oracle.Document, open bool) {
	path, _ := workspace.Relative(s.scratch.root, uri)
	// While a close waits for its barrier, the state has already let go of the text.
	if _, kept := s.state.Open[path]; !kept || s.documents[path] == nil || changes != s.changes {
		return oracle.Document{URI: uri}, s.documents[path] != nil
	}
	return oracle.NewDocument(uri, s.mapper(path)), true
}

// excuse reports whether a request gave the server a reason to answer it badly,
// and returns the document that it was about.
func (s *server) excuse(c *call) (doc oracle.Document, excused bool) {
	request := oracle.ReadRequest(schema.Lookup(c.method), c.params)
	doc, open := s.document(request.URI, c.changes)
	excused = c.invalid || !s.advertises(c.method) || request.URI != "" && !open || !request.Valid(doc)
	s.excused = s.excused || excused
	return doc, excused
}

func (s *server) advertises(name string) bool {
	method := schema.Lookup(name)
	if method == nil || s.info == nil {
		return s.info == nil || s.target.preset.Extensions[name] != ""
	}
	declared := profile.Section(s.capabilities, method.Capability)
	return method.Capability != "" && declared != nil && declared != false ||
		slices.ContainsFunc(s.info.Registered, func(registered string) bool { return strings.HasPrefix(name, registered) })
}
