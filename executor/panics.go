package executor

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/executor/internal/oracle"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/transcript"
)

const keepsRunning = "The server keeps running, but "

// panicLine returns the line of a server's message that tells of a panic.
func (s *server) panicLine(message string, params []byte) (string, bool) {
	if !s.watches(Panic) {
		return "", false
	}
	return oracle.Panic(message, func(phrase string) bool {
		echoed := bytes.Contains(params, []byte(phrase))
		for _, doc := range s.state.Open {
			echoed = echoed || strings.Contains(doc.Text, phrase)
		}
		return echoed
	})
}

func (s *server) checkError(c *call) {
	if _, ok := s.panicLine(c.errorText, c.params); ok && len(s.suspects) < maxFaults {
		s.suspects = append(s.suspects, c)
	}
}

func (s *server) checkLog(params []byte) {
	if len(s.logs) == maxFaults || !s.watches(Panic) {
		return
	}
	message, _ := profile.Object(params)["message"].(string)
	if _, ok := s.panicLine(message, nil); ok {
		s.logs = append(s.logs, message)
	}
}

// collectPanics turns what the case's replies and logs told into faults. One
// panic often shows in several places, of which only one has its stack.
func (p *play) collectPanics(last bool) {
	if !p.watches(Panic) {
		return
	}
	logs := p.logs
	if stderr := p.conn.NewStderr(last || len(p.suspects) > 0); stderr != "" {
		if _, ok := p.panicLine(stderr, nil); ok {
			logs = append(logs, stderr)
		}
	}
	for _, c := range p.suspects {
		p.recovered(c, slices.Concat([]string{c.errorText}, logs))
	}
	// A log does not say which request it is about, so any invalid one excuses it.
	if len(p.suspects) == 0 && len(logs) > 0 && !p.excused {
		p.recovered(&call{Reply: Reply{Step: -1}}, logs)
	}
}

// recovered notes a panic, by the first of its texts that has a location.
func (p *play) recovered(c *call, texts []string) {
	line, _ := p.panicLine(texts[0], c.params)
	gist := fmt.Sprintf("%.120s", oracle.Gist(strings.ReplaceAll(line, c.method, "")))
	f := Failure{Signature: gist, Title: fmt.Sprintf("%.120s", p.scratch.hide(line)), Step: c.Step}
	located := texts[0]
	for _, text := range texts {
		if report, ok := p.target.stacks.Parse(text, ""); ok && report.Signature != "" {
			f.Signature, f.Title, f.Stack, f.StackHash = report.Signature, report.Title, report.Stack(), report.Hash
			located = text
			break
		}
	}
	f.Signature, f.Title = "recovered "+f.Signature, "recovered: "+f.Title
	says := "its log says:\n\n" + p.fromPanic(texts[0])
	if reply := fmt.Sprintf("%.*s", 4*maxQuote, texts[0]); c.method != "" && located != texts[0] && f.Stack == "" {
		says = fmt.Sprintf("its reply to %s and its log say:\n\n%s\n%s", c.method, reply, p.fromPanic(located))
	} else if c.method != "" {
		says = fmt.Sprintf("its reply to %s says:\n\n%s", c.method, reply)
	}
	says = p.scratch.hide(says)
	f.Detail = keepsRunning + says
	p.addFault(fault{outcome: Panic, Failure: f, says: says, evidence: transcript.Evidence{ID: c.id, Quote: oracle.Constant(line)}})
}

// fromPanic returns a log from the paragraph that tells of a panic. Earlier ones are other news.
func (p *play) fromPanic(log string) string {
	line, _ := p.panicLine(log, nil)
	before, _, _ := strings.Cut(log, line)
	return fmt.Sprintf("%.*s", 4*maxQuote, strings.TrimLeft(log[max(0, strings.LastIndex(before, "\n\n")):], "\n"))
}
