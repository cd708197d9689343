package logimport

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/lspproxy/lspproxy/recorder"
)

// crashStart matches the first line of a crash of LLVM, Go, Rust, Python, Node or
// a sanitizer.
var crashStart = regexp.MustCompile(`^(PLEASE submit a bug report|Stack dump|Signalled (during|while)|panic: |fatal error: |` +
	`SIG[A-Z]+: |thread '.*' .*(panicked|overflowed)|Traceback \(most recent|FATAL ERROR: |==\d+==ERROR: |\S+: .*Assertion .* failed)`)

// A parser turns the lines of one channel into entries.
type parser struct {
	emit    func(*entry)
	channel *channel
	formats []*format
	paste   paste
	// origin is the start of the entry that is being read.
	origin entry
	line   int
	when   stamp
	// more takes the next line of an entry that has several. Instead of one, it
	// gets ok false if something else begins. It sets itself again to go on.
	more func(line string, ok bool)

	// margin is that of the last entry. inLog is false in the prose around a log.
	margin       string
	inLog        bool
	lastWasText  bool
	neovim       neovimState
	traceVerbose bool
	sides        sides
}

func newParser(log *logFile, emit func(*entry)) *parser {
	return &parser{emit: emit, channel: &channel{log: log}, formats: formats()}
}

func (p *parser) feed(raw string, tooLong bool) {
	p.line++
	l := p.paste.unwrap(raw)
	if p.line == 1 && strings.HasPrefix(l.text, `{"format":"lspproxy-session"`) {
		p.channel.log.isSession = true
	}
	if l.edgeBefore {
		p.leave()
	}
	p.when = l.when
	if tooLong {
		p.more = nil
		p.origin.line = p.line
		p.lose(tooLarge)
		return
	}
	p.take(l)
	if l.edgeAfter {
		p.leave()
	}
}

func (p *parser) take(l pastedLine) {
	for _, f := range p.formats {
		at := f.find(l.text)
		if at < 0 {
			continue
		}
		if at > 0 {
			p.continueWith(l.margin, l.text[:at])
		}
		p.interrupt()
		p.margin, p.inLog, p.lastWasText = l.margin, true, false
		p.origin = entry{format: f, line: p.line, when: p.when}
		f.read(p, l.text[at:])
		return
	}
	p.continueWith(l.margin, l.text)
}

func (p *parser) continueWith(margin, line string) {
	if more := p.more; more != nil && !crashStart.MatchString(head(line)) {
		p.more = nil
		more(line, true)
		return
	}
	p.interrupt()
	p.output(margin, line)
}

// output takes a line of no format, which within a log is the server's stderr.
func (p *parser) output(margin, line string) {
	// People paste the stack apart from the log.
	if !p.inLog && crashStart.MatchString(head(line)) {
		p.inLog, p.margin = true, margin
	}
	if !p.inLog || line == "" && !p.lastWasText {
		return
	}
	if indent, ok := strings.CutPrefix(margin, p.margin); ok && line != "" {
		line = indent + line
	}
	p.lastWasText = line != ""
	p.emit(&entry{kind: textEntry, channel: p.channel, line: p.line, text: line + "\n"})
}

func (p *parser) interrupt() {
	if more := p.more; more != nil {
		p.more = nil
		more("", false)
	}
}

// leave ends a block of log.
func (p *parser) leave() {
	p.interrupt()
	p.inLog = false
}

func (p *parser) end() {
	p.interrupt()
	p.endStderr()
}

// stamp sets the time of the current entry, unless its line had a better one.
func (p *parser) stamp(s string) {
	if !p.origin.when.known {
		p.origin.when = parseStamp(s)
	}
}

// say emits e as a part of the current entry.
func (p *parser) say(e entry) {
	e.format, e.channel, e.line, e.when = p.origin.format, p.channel, p.origin.line, p.origin.when
	p.emit(&e)
}

func (p *parser) sayText(kind entryKind, line string) {
	p.say(entry{kind: kind, text: line + "\n"})
	p.lastWasText = true
}

// A loss says why a message cannot be read. The zero value is none.
type loss string

const (
	cutOff   loss = "is cut off or damaged"
	tooLarge loss = "is over the limit of 16 MiB"
	tooDeep  loss = "nests more than 500 deep"
)

func (p *parser) lose(why loss) {
	what := "a message"
	if p.origin.text != "" {
		what = fmt.Sprintf("%.80s", p.origin.text)
	}
	p.say(entry{kind: lostEntry, text: fmt.Sprintf("%s at line %d %s", what, p.origin.line, why)})
}

// sayMessage emits a body, with what else e knows of it.
func (p *parser) sayMessage(from recorder.Kind, body []byte, e entry) {
	var err error
	if e.message, err = scanMessage(from, body); err != nil || !json.Valid(body) {
		p.lose(cutOff)
		return
	}
	if from == "" {
		e.from = p.sides.of(&e.message)
	}
	p.say(e)
}
