package logimport

import (
	"regexp"
	"strings"

	"github.com/lspproxy/lspproxy/recorder"
)

// Unlike VS Code, gopls writes milliseconds. An error has a heading of its own.
const goplsTime = `(\d\d:\d\d:\d\d\.\d{3} [AP]M)`

var goplsStart = regexp.MustCompile(`\[Trace - ` + goplsTime + `\] *|\[Error - (Sent|Received)\] ` + goplsTime + ` #(\S+) ?`)

// goplsCodes are the errors that can be told from their text. The log has no codes.
var goplsCodes = map[string]int{
	"JSON RPC cancelled": -32800, "JSON RPC parse error": -32700, "JSON RPC invalid request": -32600,
	"JSON RPC method not found": -32601, "JSON RPC invalid params": -32602, "JSON RPC internal error": -32603,
}

func (p *parser) readGopls(line string) {
	m := goplsStart.FindStringSubmatch(head(line))
	p.stamp(m[1] + m[3])
	if m[2] == "" {
		if !p.readHeading(line[len(m[0]):]) {
			p.sayText(textEntry, line)
		}
		return
	}
	t := &traced{from: recorder.Server, kind: "response"}
	if m[2] == "Sent" {
		t.from = recorder.Client
	}
	message := []byte(line[len(m[0]):])
	var more func(string, bool)
	more = func(line string, _ bool) {
		if line != "" && len(message) < maxMessage {
			message, p.more = append(append(message, '\n'), line...), more
			return
		}
		t.ID, t.Error = traceID(m[4]), &failure{Code: unknownError, Message: string(message)}
		cause, _, _ := strings.Cut(t.Error.Message, ":")
		if code, ok := goplsCodes[cause]; ok {
			t.Error.Code = code
		}
		p.sayTraced(t)
	}
	p.more = more
}
