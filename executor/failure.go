package executor

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/autopsy"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/stack"
)

// exitGrace is how long a dying server may take to print its stack and go.
const exitGrace = 3 * time.Second

func awaitExit(process *launch.Process) bool {
	select {
	case <-process.Done():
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
	exited := awaitExit(p.process)
	stderr := p.kill()
	exit := p.process.Exit()
	if exit.OutOfMemory {
		report := p.whereStuck(stderr)
		// It is where the server was busy, as for a hang.
		report.Signature, report.Title = strings.Replace(report.Signature, "hang", "out of memory", 1), strings.Replace(report.Title, "hang", "out of memory", 1)
		return Memory, p.failure(report, describeExit(exit), stderr)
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
	p.interrupt(p.process)
	stderr := p.kill()
	return p.failure(p.whereStuck(stderr), "hung", stderr)
}

// An interruption is what was taken from a server that had to be stopped.
type interruption struct {
	once  sync.Once
	maps  string
	stuck stack.Sample
}

// interrupt takes the stack of a busy server, or has it print one. It can be
// called from the goroutine that enforces the memory limit.
func (s *server) interrupt(process *launch.Process) {
	s.once.Do(func() {
		s.maps = process.Maps()
		if s.stuck = s.watcher.Hang(process.Serving()); len(s.stuck.Calls) == 0 {
			autopsy.Interrupt(process)
			awaitExit(process)
		}
	})
}

// whereStuck signs a server that has ended by where it was interrupted, if it was.
func (s *server) whereStuck(stderr string) (report stack.Report) {
	s.once.Do(func() {}) // This waits for one that is under way.
	if len(s.stuck.Calls) > 0 {
		report, _ = s.target.stacks.Hang(s.stuck)
	} else {
		report, _ = s.target.stacks.ParseHang(stderr, s.maps)
	}
	return report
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
