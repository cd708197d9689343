package logimport

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/recorder"
)

// vscode-languageclient writes its own level and time up to version 9. Later it
// leaves both to the log channel, whose prefix is gone by now.
const vscodeLevel = `\[(?:Trace|LSP|Debug|Info|Warn|Error) *(?:-([^\]]{1,60}))?\] *`

var (
	vscodePrefix = regexp.MustCompile(`^` + vscodeLevel)
	findLevel    = finder(regexp.MustCompile(`\[(?:Trace|LSP|Debug|Info|Warn|Error) *-[^\]]{1,60}\]`))
	// A heading that ends a line is not inside a string, whatever comes before it.
	vscodeHeading = regexp.MustCompile(`(?:^|` + vscodeLevel + `)Sending (?:request|notification) '[^']*'\.$`)
	vscodeBare    = regexp.MustCompile(`^(?:\[Trace\] )?(?:(?:Sending|Received) (?:request '|notification '|response )|\{"isLSPMessage":)|` +
		`^(?:Server process exited|Connection to server got closed)`)
	vscodeExit   = regexp.MustCompile(`^Server process exited (?:with code (-?\d+)|with signal (\w+)|successfully)`)
	vscodeClosed = regexp.MustCompile(`(?i)^(?:the )?connection to (?:the )?server got closed|server crashed \d+ times`)
)

// signalNumbers are the same on Linux and macOS.
var signalNumbers = map[string]int{
	"SIGHUP": 1, "SIGINT": 2, "SIGQUIT": 3, "SIGILL": 4, "SIGTRAP": 5, "SIGABRT": 6, "SIGFPE": 8,
	"SIGKILL": 9, "SIGSEGV": 11, "SIGPIPE": 13, "SIGTERM": 15,
}

func findVSCode(line string) int {
	if vscodeBare.MatchString(head(line)) {
		return 0
	}
	if at := findLevel(line); at >= 0 || !strings.HasSuffix(line, "'.") {
		return at
	}
	if at := vscodeHeading.FindStringIndex(tail(line)); at != nil {
		return len(line) - len(tail(line)) + at[0]
	}
	return -1
}

func (p *parser) readVSCode(line string) {
	said := line
	if m := vscodePrefix.FindStringSubmatch(head(line)); m != nil {
		p.stamp(m[1])
		said = line[len(m[0]):]
	}
	if strings.HasPrefix(said, `{"isLSPMessage":`) {
		p.gather(said, false, p.readVSCodeJSON)
		return
	}
	if p.readHeading(said) {
		return
	}
	p.sayText(textEntry, line)
	if m := vscodeExit.FindStringSubmatch(head(said)); m != nil {
		status, _ := strconv.Atoi(m[1])
		if m[2] != "" {
			status = 128 + signalNumbers[m[2]]
		}
		p.say(entry{kind: exitEntry, status: status, text: m[2]})
	} else if vscodeClosed.MatchString(head(said)) {
		p.say(entry{kind: closedEntry})
	}
}

// readVSCodeJSON reads an entry of the trace's format "json".
func (p *parser) readVSCodeJSON(value []byte) {
	var logged struct {
		Type      string
		Message   json.RawMessage
		Timestamp int64
	}
	_ = json.Unmarshal(value, &logged) // Without a message, it is reported as damaged.
	if logged.Timestamp > 0 {
		p.origin.when = parseStamp(time.UnixMilli(logged.Timestamp).Format("2006-01-02 15:04:05.000"))
	}
	from := recorder.Server
	if strings.HasPrefix(logged.Type, "send-") {
		from = recorder.Client
	}
	p.sayMessage(from, logged.Message, entry{})
}
