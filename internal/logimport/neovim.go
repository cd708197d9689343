package logimport

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/recorder"
)

var (
	// Releases before 0.6 write "[ DEBUG ] 2021-06-15T01:21:54+0100 ]".
	neovimStart = regexp.MustCompile(`^\[ ?(START|TRACE|DEBUG|INFO|WARN|ERROR) ?\][\[ ](\d{4}-\d\d-\d\d[\pZT][^\]]*)\]`)
	// The values follow the place in Neovim's source. A paste may have lost the tab.
	neovimValues = regexp.MustCompile(`^(?:.*?:-?\d+(?: \])?)??[\s\pZ]+["']`)
	neovimTopic  = regexp.MustCompile(`^"(rpc\.send(?:\.payload)?|rpc\.receive|decoded|rpc|Starting RPC client|LSP\[[^"]*\])"`)
)

// neovimState is what one line of lsp.log says about the next ones.
type neovimState struct {
	// command is that of the server which is about to be initialised, and asking
	// the name of the one that gets the next request.
	command []string
	asking  string
	stderr  map[string]*stderrLog
}

// A stderrLog reads a server's own log out of the pieces that Neovim keeps of it.
type stderrLog struct {
	parser  *parser
	partial []byte
}

func findNeovim(line string) int {
	if strings.HasPrefix(line, "[") && neovimStart.MatchString(head(line)) {
		return 0
	}
	return -1
}

func (p *parser) readNeovim(line string) {
	m := neovimStart.FindStringSubmatch(head(line))
	p.stamp(m[2])
	p.inLog = false // Stderr has entries of its own here.
	if m[1] == "START" {
		p.say(entry{kind: editorEntry})
		return
	}
	line = line[len(m[0]):]
	line = line[max(0, len(neovimValues.FindString(head(line)))-1):]
	topic := neovimTopic.FindStringSubmatch(head(line))
	if topic == nil {
		return
	}
	line = line[len(topic[0]):]
	if name, ok := strings.CutPrefix(topic[1], "LSP["); ok {
		p.neovimClient(clip(strings.TrimSuffix(name, "]")), strings.TrimSpace(line))
		return
	}
	p.gather(line, true, func(printed []byte) {
		values, problem := luaValues(string(printed))
		switch {
		case topic[1] == "rpc":
			p.neovimStderr(values)
		case len(values) == 0 && problem != "":
			p.lose(problem)
		case len(values) == 0:
			p.lose(cutOff)
		case topic[1] == "Starting RPC client":
			p.neovim.command = neovimCommand(values[0])
		default:
			p.neovimMessage(strings.HasPrefix(topic[1], "rpc.send"), values[0])
		}
	})
}

func (p *parser) neovimClient(name, rest string) {
	if strings.HasPrefix(rest, `"client.request"`) {
		p.neovim.asking = name
	} else if strings.HasPrefix(rest, `"server_capabilities"`) {
		p.say(entry{kind: nameEntry, name: name})
	}
}

// neovimCommand reads {cmd = {…}}, or {cmd = "…", args = {…}} from before 0.10.
func neovimCommand(value []byte) []string {
	var list struct{ Cmd []string }
	if json.Unmarshal(value, &list) == nil {
		return list.Cmd
	}
	var split struct {
		Cmd  string
		Args []string
	}
	_ = json.Unmarshal(value, &split) // The program is of use without its arguments.
	return append([]string{split.Cmd}, split.Args...)
}

func (p *parser) neovimMessage(sent bool, body []byte) {
	// Before 0.12 Neovim drops null members as it decodes, even a result.
	if len(body) < headSize && bytes.HasPrefix(body, []byte(`{"id":`)) && bytes.HasSuffix(body, []byte(`,"jsonrpc":"2.0"}`)) {
		body = append(body[:len(body)-1], `,"result":null}`...)
	}
	if !sent {
		p.sayMessage(recorder.Server, body, entry{})
		return
	}
	p.sayMessage(recorder.Client, body, entry{name: p.neovim.asking, command: p.neovim.command})
	p.neovim.asking, p.neovim.command = "", nil
}

// neovimStderr takes the program, the word "stderr", and a piece of output.
func (p *parser) neovimStderr(values []json.RawMessage) {
	var program, piece string
	if len(values) != 3 || json.Unmarshal(values[0], &program) != nil || json.Unmarshal(values[2], &piece) != nil {
		return
	}
	p.say(entry{kind: textEntry, command: []string{program}, text: piece})
	log := p.stderrLog(clip(program))
	log.parser.line = p.line
	// The raw bytes, because a piece can end inside a character.
	for line := range bytes.Lines(unquote(values[2])) {
		if len(log.partial) <= maxLine {
			log.partial = append(log.partial, line...)
		}
		if bytes.HasSuffix(line, []byte("\n")) {
			log.flush()
		}
	}
}

// unquote undoes [luaReader.quoted], and keeps bytes that are not UTF-8.
func unquote(quoted []byte) (raw []byte) {
	for rest := quoted[1 : len(quoted)-1]; ; {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			return append(raw, rest...)
		}
		size := len(`\n`)
		if rest[at+1] == 'u' {
			size = len(`\u0000`)
		}
		var char string
		_ = json.Unmarshal(slices.Concat(quoted[:1], rest[at:at+size], quoted[:1]), &char) // It was written as JSON.
		raw, rest = append(append(raw, rest[:at]...), char...), rest[at+size:]
	}
}

func (p *parser) stderrLog(program string) *stderrLog {
	if log := p.neovim.stderr[program]; log != nil {
		return log
	}
	if p.neovim.stderr == nil || len(p.neovim.stderr) == maxRuns {
		p.endStderr()
		p.neovim.stderr = map[string]*stderrLog{}
	}
	inner := &parser{emit: p.emit, channel: &channel{log: p.channel.log}}
	for _, f := range p.formats {
		if f.server != "" {
			inner.formats = append(inner.formats, f)
		}
	}
	p.neovim.stderr[program] = &stderrLog{parser: inner}
	return p.neovim.stderr[program]
}

func (l *stderrLog) flush() {
	line := strings.TrimRight(string(l.partial), "\r\n")
	text := strings.TrimLeft(line, " \t")
	l.parser.take(pastedLine{margin: line[:len(line)-len(text)], text: text})
	l.partial = nil
}

func (p *parser) endStderr() {
	for _, program := range slices.Sorted(maps.Keys(p.neovim.stderr)) {
		log := p.neovim.stderr[program]
		log.flush()
		log.parser.end()
	}
}
