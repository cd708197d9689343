package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestStartErrors(t *testing.T) {
	dir := t.TempDir()
	file := func(name, text string, mode os.FileMode) []string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			t.Fatal(err)
		}
		return []string{path}
	}
	for want, spec := range map[string]Spec{
		"no server to start":                        {},
		"no-such-server: executable file not found": {Command: []string{"no-such-server"}},
		"plain: permission denied":                  {Command: file("plain", "", 0o600)},
		"garbage: exec format error":                {Command: file("garbage", "garbage", 0o700)},
		"install the interpreter":                   {Command: file("script", "#!"+dir+"/missing\n", 0o700)},
		"one of its folders is unusable":            {Command: []string{"sh"}, Writable: []string{dir + "/missing"}},
	} {
		if _, err := Start(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Start(%q) = %v, want %q", spec.Command, err, want)
		}
	}
}

func TestArgumentsEnvironmentAndSignal(t *testing.T) {
	dir := t.TempDir()
	script := `printf '%s|%s|%s|%s' "$0" "$ONLY" "$HOME" "$(pwd)" >&2; kill -SEGV $$`
	c := startClient(t, Spec{Command: []string{"sh", "-c", script, "a \xff"}, Dir: dir, Env: []string{"ONLY=é"}}, bestFences())
	if got, want := c.finish(), "a \xff|é||"+dir; got != want {
		t.Errorf("the server saw %q, want %q", got, want)
	}
	if got, want := c.Exit(), (Exit{Code: -1, Signal: "SIGSEGV"}); got != want {
		t.Errorf("Exit() = %+v, want %+v", got, want)
	}
}

func TestCPUCountsChildrenAndOutlivesTheServer(t *testing.T) {
	c := startClient(t, Spec{Command: append([]string{"sh", "-c", `"$@"; :`, "sh"}, testCommand()...)}, bestFences())
	c.must("burn 200ms")
	await(t, "the child's time", func() bool { return c.CPU() >= 200*time.Millisecond })
	c.must("burn 300ms")
	c.Kill()
	if got := c.CPU(); got < 290*time.Millisecond {
		t.Errorf("CPU() = %v after the server used 300ms", got)
	}
}

func TestMapsOutliveTheServer(t *testing.T) {
	c := startClient(t, Spec{}, bestFences())
	c.ask("pid")
	maps := c.Maps()
	c.Kill()
	if !strings.Contains(maps, testCommand()[0]) || c.Maps() != maps {
		t.Errorf("maps before the end:\n%s\nand after:\n%s", maps, c.Maps())
	}
}

func TestAbortReachesTheBusyThread(t *testing.T) {
	// Preemption would take the spinning goroutine off its thread now and then.
	c := startClient(t, Spec{Env: []string{"GODEBUG=asyncpreemptoff=1", "GOMAXPROCS=4", "GOGC=off"}}, bestFences())
	c.must("spin")
	c.Abort()
	stderr := c.finish()
	// Go prints the stack of the thread that took the signal first.
	if parts := strings.Split(stderr, "\n\n"); len(parts) < 2 || !strings.Contains(parts[1], "spinForever") {
		t.Errorf("the first stack is not the spinning one:\n%s", stderr)
	}
}

func TestMapsAndAbortSeeThroughAParentWrapper(t *testing.T) {
	c := startClient(t, Spec{Command: append([]string{"sh", "-c", `"$@"; :`, "sh"}, testCommand()...)}, bestFences())
	c.must("spin")
	if maps := c.Maps(); !strings.Contains(maps, testCommand()[0]) || c.Serving() == c.PID() {
		t.Errorf("process %d beneath %d has the maps:\n%s", c.Serving(), c.PID(), maps)
	}
	c.Abort()
	if stderr := c.finish(); !strings.Contains(stderr, "spinForever") {
		t.Errorf("the server printed no stack:\n%s", stderr)
	}
}

func TestChildrenByScan(t *testing.T) {
	c := startClient(t, Spec{}, bestFences())
	if got := childrenByScan(c.sys.launcher.cmd.Process.Pid); !slices.Equal(got, []int{c.PID()}) {
		t.Errorf("children = %v, want the server %d", got, c.PID())
	}
}

// BenchmarkStart compares a fenced start and kill with a plain one.
func BenchmarkStart(b *testing.B) {
	var fenced, plain time.Duration
	for b.Loop() {
		begin := time.Now()
		p, err := Start(Spec{Command: []string{"cat"}})
		if err != nil {
			b.Fatal(err)
		}
		p.Close()
		fenced += time.Since(begin)
		begin = time.Now()
		if err := exec.Command("cat").Run(); err != nil {
			b.Fatal(err)
		}
		plain += time.Since(begin)
	}
	b.ReportMetric(float64(fenced)/float64(plain), "x-plain")
	b.ReportMetric((fenced-plain).Seconds()*1000/float64(b.N), "extra-ms")
}
