//go:build cgo && unix

package syntax

import (
	"syscall"
	"testing"
	"time"
)

func TestStalledChildIsReplaced(t *testing.T) {
	p, c := newTestParser(t), ByName("c")
	p.Parse(c, "int a;")
	pid := p.child.cmd.Process.Pid
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	if _, err := syscall.Wait4(pid, nil, syscall.WUNTRACED, nil); err != nil {
		t.Fatal(err)
	}
	p.stall = 50 * time.Millisecond
	if p.Parse(c, "void other(void) {}").HasGrammar() {
		t.Error("a stopped child answered")
	}
	p.stall = stallLimit
	if tree := p.Parse(c, "int a, b;"); !tree.HasGrammar() || tree.HasError() {
		t.Error("the parser did not come back")
	}
}

func TestChildIgnoresCtrlC(t *testing.T) {
	p, c := newTestParser(t), ByName("c")
	p.Parse(c, "int a;")
	before := p.child
	if err := before.cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	if !p.Parse(c, "void other(void) {}").HasGrammar() || p.child != before {
		t.Error("the child died")
	}
}
