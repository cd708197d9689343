package executor

import (
	"fmt"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/autopsy"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/stack"
)

// exitGrace is how long a dying server may take to print its stack and go.
const exitGrace = 3 * time.Second

func (s *server) awaitExit() bool {
	select {
	case <-s.process.Done():
		return true
	case <-time.After(exitGrace):
		return false
	}
}

func describeExit(exit launch.Exit) string {
	switch {
	case exit.OutOfMemory:
		return "passed the memory limit"
	case exit.Signal != "":
		return "died of " + exit.Signal
	}
	return fmt.Sprintf("exited with status %d", exit.Code)
}

// died explains the end of the server's output.
func (p *play) died() (Outcome, Failure) {
	exited := p.awaitExit()
	stderr := p.kill()
	exit := p.process.Exit()
	if exit.OutOfMemory {
		return Memory, p.failure(stack.Report{}, describeExit(exit), stderr)
	}
	var death stack.Sample
	signalled := exited && exit.Signal != ""
	if last := p.watcher.Death(); signalled && last.Signal == exit.Signal {
		death = last
	}
	report, _ := p.target.stacks.ParseDeath(stderr, p.process.Maps(), death)
	if (p.garbled || p.exiting) && !signalled && len(report.Frames) == 0 {
		return OK, Failure{} // It was told to go, or may refuse a broken stream.
	}
	if !exited {
		return Crash, p.failure(report, "closed its output", stderr)
	}
	return Crash, p.failure(report, describeExit(exit), stderr)
}

// hung ends a server that does not answer, with its stack if one can be had.
func (p *play) hung() Failure {
	maps := p.process.Maps()
	if stuck := p.watcher.Hang(p.process.PID()); len(stuck.Calls) > 0 {
		report, _ := p.target.stacks.Hang(stuck)
		return p.failure(report, "hung", p.kill())
	}
	autopsy.Interrupt(p.process)
	p.awaitExit()
	stderr := p.kill()
	report, _ := p.target.stacks.ParseHang(stderr, maps)
	return p.failure(report, "hung", stderr)
}

// failure falls back on what happened and on the unanswered request when the
// server left no report.
func (p *play) failure(report stack.Report, what, stderr string) Failure {
	f := Failure{
		Signature: report.Signature, Title: report.Title,
		Stack: report.Stack(), StackHash: report.Hash, Stderr: stderr, Step: -1,
	}
	during := "while loading"
	for _, c := range p.requests {
		if !c.done && c.Step >= 0 && (!p.target.opts.Harness || len(p.answered[0]) > 0) { // A harness may never answer.
			f.Step, during = c.Step, "during "+c.method
			break
		}
	}
	if f.Signature == "" {
		f.Signature = what + " " + during
		f.Title = "server " + f.Signature
	} else if strings.Contains(f.Title, "+0x") && !strings.Contains(f.Title, " during ") {
		f.Title += " " + during // An offset alone tells a reader nothing.
	}
	return f
}
