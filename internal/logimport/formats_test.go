package logimport

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/recorder"
)

func TestLuaValues(t *testing.T) {
	for lua, want := range map[string]string{
		`{ a = 1, ["end"] = { 1.5, -2, 1e+15 }, b = true }`:         `{"a":1,"end":[1.5,-2,1e+15],"b":true}`,
		`{ {}, vim.empty_dict(), vim.NIL, nan }`:                    `[[],{},null,null]`,
		`{ 'say "hi"', "it's \"so\"", "\\n\n\t\0\0011\27[é\127" }`:  `["say \"hi\"","it's \"so\"","\\n\n\t\u0000\u00011\u001b[é` + "\x7f\"]",
		`{ a = <1>{ 1 }, b = <table 1>, f = <function 2> }`:         `{"a":[1],"b":[1],"f":null}`,
		`{ <1>vim.empty_dict(), <table 1> }`:                        `[{},{}]`,
		`<1>{ self = <table 1> }`:                                   `{"self":null}`,
		`{ a = { <metatable> = <1>{ __tostring = <function 1> } }}`: `{"a":{}}`,
		`{ "x",  <metatable> = <table 1> }`:                         `["x"]`,
		`{ [3] = "x", [true] = 6 }`:                                 `{"3":"x","true":6}`,
	} {
		if got, problem := luaValues(lua); problem != "" || len(got) != 1 || string(got[0]) != want {
			t.Errorf("%s gives %s and %q, want %s", lua, got, problem, want)
		}
	}
	bomb := `{ <1>"aaaaaaaa"`
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf(", <%d>{ <table %d>, <table %[2]d> }", i+1, i)
	}
	for lua, want := range map[string]loss{`{ a = "x`: cutOff, `{ 1 2 }`: cutOff, `{ a = }`: cutOff, strings.Repeat("{", 9999): tooDeep, bomb + "}": tooLarge} {
		if _, problem := luaValues(lua); problem != want {
			t.Errorf("%.40s: got %q, want %q", lua, problem, want)
		}
	}
}

func TestNeovimsReleases(t *testing.T) {
	const start = `{ cmd = { "gopls", "serve" }, extra = {} }`
	const oldStart = `{  args = { "serve" },  cmd = "gopls",  extra = {}}`
	for name, c := range map[string]struct{ prefix, start, send, receive, space string }{
		"0.5":         {"[ DEBUG ] 2021-06-15T01:21:54+0100 ] ...lua/vim/lsp/rpc.lua:457 ]\t", oldStart, "rpc.send.payload", "decoded", "  "},
		"0.9":         {"[DEBUG][2023-01-02 03:04:05] .../vim/lsp/rpc.lua:284\t", oldStart, "rpc.send", "rpc.receive", "  "},
		"0.10":        {"[DEBUG][2024-01-02 03:04:05] .../vim/lsp/rpc.lua:286\t", start, "rpc.send", "rpc.receive", " "},
		"vim.inspect": {"[DEBUG][2025-01-02 03:04:05] ...m/lsp/rpc.lua:277\t", start, "rpc.send", "rpc.receive", "\n  "},
		"0.12":        {"[DEBUG][2026-01-02 03:04:05] C:/Program Files/O'Neil/vim/lsp/log.lua:151\t", start, "rpc.send", "rpc.receive", " "},
	} {
		t.Run(name, func(t *testing.T) {
			line := func(topic, value string) string {
				return c.prefix + `"` + topic + "\"\t" + strings.ReplaceAll(value, "~", c.space) + "\n"
			}
			s := importText(t, line("Starting RPC client", c.start)+
				line(c.send, `{~id = 1,~jsonrpc = "2.0",~method = "initialize",~params = {~rootPath = "/w{"~}~}`)+
				line(c.receive, `{~id = 1,~jsonrpc = "2.0"~}`)+
				line("rpc", `"gopls"`+"\t\"stderr\"\t'a \"b\"\\n'"), 1)[0]
			sameMessages(t, allMessages(t, s.Path), []string{`client ["1","initialize",{"rootPath":"/w{"},null]`, `server ["1","",null,null]`})
			if response := eventsOf(t, s.Path, recorder.Server)[0].Message; !strings.Contains(string(response), `"result":null`) {
				t.Errorf("the response is %s", response)
			}
			if stderr := textOf(t, s.Path, recorder.Stderr); s.Server != "gopls" || stderr != "a \"b\"\n" {
				t.Errorf("server %q, stderr %q", s.Server, stderr)
			}
		})
	}
}

func TestVSCodesForms(t *testing.T) {
	log := fixture(t, "start.vscode.log")
	plain := importText(t, log, 1)[0]
	level := regexp.MustCompile(`(?m)^\[(Trace|Info ) - 4:(\d\d):(\d\d) AM\] `)
	const channel = "2026-01-02 04:$2:$3.000 "
	forms := map[string]string{
		"korean":     level.ReplaceAllString(log, "[$1 - 오후 4:$2:$3] "),
		"finnish":    level.ReplaceAllString(log, "[$1 - 16.$2.$3] "),
		"narrow":     level.ReplaceAllString(log, "[$1 - 4:$2:$3\u202fPM] "),
		"censored":   level.ReplaceAllString(log, "[$1 - <TIME>] "),
		"channel":    strings.ReplaceAll(level.ReplaceAllString(log, channel+"[info] $0"), "\nParams", "\n[info] Params"),
		"version 10": level.ReplaceAllString(log, channel+"[trace] "),
		"compact":    regexp.MustCompile(`\n +|\n([}\]]\n)`).ReplaceAllString(log, "$1"),
	}
	for _, e := range eventsOf(t, plain.Path, recorder.Client, recorder.Server) {
		kind := map[recorder.Kind]string{recorder.Client: "send-request", recorder.Server: "receive-response"}[e.Kind]
		line := fmt.Sprintf(`{"isLSPMessage":true,"type":%q,"message":%s,"timestamp":%d}`+"\n", kind, e.Message, 1e12+e.At.Milliseconds())
		forms["json"] += "[LSP   - 4:53:20 AM] " + line
		forms["json 10"] += "2026-01-02 04:53:20.000 [trace] " + line
	}
	want := allMessages(t, plain.Path)
	for name, form := range forms {
		t.Run(name, func(t *testing.T) { sameMessages(t, allMessages(t, importText(t, form, 1)[0].Path), want) })
	}
}

func TestVSCodesErrorsAndRestarts(t *testing.T) {
	sessions := importText(t, `[Trace - 11:59:59 PM] Sending request 'initialize - (0)'.
Params: {"processId": 1}
[Trace - 11:59:59 PM] Received response 'initialize - (0)' in 250ms. Request failed: two
lines (1) (-32603).
Error data: "why"
[Trace - 12:00:01 AM] Received request 'workspace/codeLens/refresh - (a-1)'.
[Trace - 12:00:01 AM] Sending response 'workspace/codeLens/refresh - (a-1)'. Processing request took 0ms
[Trace - 12:00:01 AM] Received response 7 without active response promise.
Result: true
half a line[Trace - 12:00:01 AM] Sending notification 'textDocument/didOpen'.
Params: {
    "textDocument": {"uri": "file:///a.go", "text": "V[00:00:00.000] <<< {} [Trace - 1:02:03] Sending request 'x - (1)'."}
}
[Info  - 12:00:02 AM] Connection to server got closed. Server will restart.
[Trace - 12:00:02 AM] Sending request 'initialize - (0)'.
Params: {"processId": 1}
[Error - 12:00:02 AM] Server process exited with signal SIGSEGV.
`, 2)
	first := sessions[0]
	sameMessages(t, allMessages(t, first.Path)[1:5], []string{
		`server ["0","",null,null,-32603,"two\nlines (1)"]`,
		`server ["\"a-1\"","workspace/codeLens/refresh",null,null]`,
		`client ["\"a-1\"","",null,null,-32001,"the log does not say why it failed"]`,
		`server ["7","",null,true]`,
	})
	events := eventsOf(t, first.Path, recorder.Server, recorder.Exit)
	if events[0].At != 250*time.Millisecond || events[1].At != 2*time.Second || events[3].Status != 139 {
		t.Errorf("the events are %+v", events)
	}
	if first.Messages != 6 || first.Crash != "the server ended with SIGSEGV" || sessions[1].Crash != "" {
		t.Errorf("got %+v", sessions)
	}
}

func TestAKilledServerHasNotCrashed(t *testing.T) {
	for end, want := range map[string]bool{"signal SIGKILL": false, "signal SIGTERM": false, "code 143": false, "code 2": true} {
		s := importText(t, "[Trace - 1:02:03] Sending request 'initialize - (0)'.\nParams: {}\n[Error - 1:02:04] Server process exited with "+end+".\n", 1)[0]
		if exit := eventsOf(t, s.Path, recorder.Exit)[0]; exit.Crashed != want || (s.Crash != "") != want {
			t.Errorf("%s gave %q and %+v", end, s.Crash, exit)
		}
	}
}

func TestAServersOwnLogInTheEditorsIsNoSecondSession(t *testing.T) {
	s := importText(t, fixture(t, "crash.debug.lsp.log"), 1)[0]
	if s.Format != "neovim" || s.Crash == "" {
		t.Errorf("got %+v", s)
	}
	s = importText(t, `I[10:00:00.000] clangd version 19.1.7
[Trace - 10:00:00 AM] Sending request 'initialize - (0)'.
Params: {"b": 1, "a": 2}
V[10:00:00.001] <<< {"id":0,"jsonrpc":"2.0","method":"initialize","params":{"a":2,"b":1}}
I[10:00:00.001] <-- initialize(0)
PLEASE submit a bug report
`, 1)[0]
	if s.Format != "vscode" || s.Server != "clangd" || s.Crash == "" {
		t.Errorf("got %+v", s)
	}
}

func TestGoplsErrors(t *testing.T) {
	s := importText(t, "[Trace - 15:04:05.000 PM] Sending request 'shutdown - (3)'.\nParams: \r\n\r\n\r\n"+
		"[Error - Received] 15:04:05.020 PM #3 JSON RPC cancelled\r\n\r\n\r\n[Error - Sent] 15:04:05.030 PM #1 a\nb\r\n\r\n", 1)[0]
	sameMessages(t, allMessages(t, s.Path), []string{
		`client ["3","shutdown",null,null]`, `server ["3","",null,null,-32800,"JSON RPC cancelled"]`, `client ["1","",null,null,-32001,"a\nb"]`,
	})
}

func TestTimesOfDay(t *testing.T) {
	for _, s := range []string{"4:53:20 PM", "16:53:20", "16.53.20", "下午4:53:20", "4:53:20 p.\u00a0m.", "16 h 53 min 20 s", "٤:٥٣:٢٠ م", "16:53:20.000 PM"} {
		if got := parseStamp(s).clock; got != 16*time.Hour+53*time.Minute+20*time.Second {
			t.Errorf("%s is %v", s, got)
		}
	}
}

func TestALogWithoutMessagesSaysHowToGetOne(t *testing.T) {
	quiet := regexp.MustCompile(`(?s)V\[[^\]]*\] (<<<|>>>) .*?\n}\n`).ReplaceAllString(fixture(t, "crash.clangd.log"), "")
	for log, want := range map[string]string{
		quiet: `names \d+ messages without their bodies, the editor's last being textDocument/.*--log=verbose.*crash in clangd`,
		"[Trace - 1:02:03] Sending request 'shutdown - (1)'.\n[Trace - 1:02:03] Sending notification 'exit'.\n": `2 messages without.*"verbose"`,
		"[START][2026-01-02 03:04:05] LSP logging initiated\n":                                                  `set_level\("debug"\)`,
		"Content-Length: 99\r\n\r\n{\"id\":":                                                                    `line 1 is cut off`,
		"Content-Length: 9\r\n\r\n{\"a\":" + strings.Repeat("[", 999) + strings.Repeat("]", 999) + "}":          `nests more than 500`,
		"":                                "holds no log",
		"\x00\x01\xff garbage":            "holds no log",
		"PK\x03\x04":                      "zip archive",
		`{"format":"lspproxy-session",1}`: "is a session already",
	} {
		if result, err := tryImport(t, log, ""); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) || len(result.Sessions) > 0 {
			t.Errorf("%.60q gives %v and error %v, want %s", log, result, err, want)
		}
	}
}

func TestAnOversizedMessageIsAGap(t *testing.T) {
	huge := `{"method":"x","params":"` + strings.Repeat(`\n`, maxMessage/2) + `"}`
	s := importText(t, framed(`{"id":1,"method":"initialize","params":{}}`, huge, `{"method":"exit"}`), 1)[0]
	if wantNotes(t, s, "over the limit of 16 MiB"); s.Messages != 2 {
		t.Errorf("got %+v", s)
	}
}

func TestMoreRunsThanAreFollowedAtOnce(t *testing.T) {
	var log string
	for i := range 2 * maxRuns {
		log += framed(fmt.Sprintf(`{"id":1,"method":"initialize","params":{"processId":%d}}`, i), `{"id":1,"result":{"capabilities":{}}}`)
	}
	for i, s := range importText(t, log, 2*maxRuns) {
		sameMessages(t, allMessages(t, s.Path), []string{
			fmt.Sprintf(`client ["1","initialize",{"processId":%d},null]`, i), `server ["1","",null,{"capabilities":{}}]`,
		})
	}
}
