package writeup

import (
	_ "embed"
	"encoding/json"
	"strings"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/transcript"
	"github.com/lspproxy/lspproxy/testcase"
)

//go:embed reproduce.py
var script string

// A plan is the data of the script, whose Plan type it matches.
type plan struct {
	Title       string              `json:"title"`
	Outcome     executor.Outcome    `json:"outcome"`
	Command     []string            `json:"command"`
	RootMark    string              `json:"rootMark"`
	Seconds     float64             `json:"seconds"`
	MemoryLimit int64               `json:"memoryLimit"`
	Evidence    transcript.Evidence `json:"evidence"`
	Runs        []*transcript.Run   `json:"runs"`
}

// reproducer returns the script with a finding's messages in it, or "".
func reproducer(e Evidence) (string, error) {
	if e.Transcript == nil || len(e.Transcript.Runs) == 0 {
		return "", nil
	}
	p := plan{
		Title: oneLine(e.Result.Title), Outcome: e.Result.Outcome, Command: e.Transcript.Runs[0].Command, RootMark: testcase.Root,
		Seconds: e.Server.HangTimeout.Seconds(), MemoryLimit: e.Server.MemoryLimit,
		Evidence: e.Transcript.Evidence[e.Result.Signature], Runs: e.Transcript.Runs[:1],
	}
	if p.Evidence.Differs {
		p.Runs = e.Transcript.Runs[:2]
	}
	data, err := json.Marshal(p)
	// JSON has apostrophes only within strings, so this keeps it inside its Python literal.
	literal := strings.NewReplacer(`'`, `\u0027`, `{"send":`, "\n"+`{"send":`).Replace(string(data))
	return strings.Replace(script, "r'''{}'''", "r'''"+literal+"'''", 1), err
}
