package coverage

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

// hostVariable makes the test binary play an lspproxy that is about to be killed.
// It holds a mode, a scratch folder and a server, one on a line.
const hostVariable = "LSPPROXY_TEST_FENCE_HOST"

// trespasser returns a server for a mode that tries what the fence forbids.
func trespasser(t *testing.T, mode string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trespasser")
	if mode == "v8" {
		realtool.Need(t, "node")
		run(t, "install", "testdata/trespasser.cjs", path)
		return path
	}
	compiler := map[string][]string{"afl": {"afl-clang-fast"}, "counters": {"clang", sancov}}[mode]
	if compiler == nil {
		compiler = []string{"cc"}
	}
	run(t, realtool.Need(t, compiler[0]), append(compiler[1:], "-o", path, "testdata/trespasser.c")...)
	return path
}

func TestFenceHoldsUnderEverySource(t *testing.T) {
	if order := strings.Split(os.Getenv(hostVariable), "\n"); len(order) == 3 {
		playHost(t, order[0], order[1], order[2])
		return
	}
	if gaps := launch.Unenforced(); len(gaps) > 0 {
		t.Skip("on this system, " + strings.Join(gaps, "; "))
	}
	for _, mode := range Modes() {
		if mode == "auto" {
			continue
		}
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			program := trespasser(t, mode)
			source := open(t, mode, mode, program)
			t.Run("network and writes", func(t *testing.T) { checkConfined(t, source, program) })
			t.Run("memory", func(t *testing.T) {
				c := startSpec(t, source, launch.Spec{Command: []string{program}, MemoryLimit: 200 << 20})
				c.ask("fill")
				if c.stderr(); !c.Exit().OutOfMemory {
					t.Errorf("Exit() = %+v", c.Exit())
				}
			})
			t.Run("killed server", func(t *testing.T) {
				checkNoSurvivors(t, func(alive *os.File) func() { return startWithOrphans(t, source, t.TempDir(), program, alive).Kill })
			})
			t.Run("killed lspproxy", func(t *testing.T) {
				checkNoSurvivors(t, func(alive *os.File) func() { return startHost(t, mode, program, alive) })
			})
		})
	}
}

func checkConfined(t *testing.T, source Source, program string) {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	inside, outside := t.TempDir(), t.TempDir()
	forbidden := []string{
		fmt.Sprint("tcp ", tcp.Addr().(*net.TCPAddr).Port), fmt.Sprint("udp ", udp.LocalAddr().(*net.UDPAddr).Port), "write " + outside + "/new",
	}
	c := startSpec(t, source, launch.Spec{Command: []string{program}, Writable: []string{inside}})
	if got := c.ask("write " + inside + "/new"); got != "done" {
		t.Errorf("writing to the scratch folder: %q", got)
	}
	for _, line := range forbidden {
		if got := c.ask(line); got != "refused" {
			t.Errorf("%s: %q", line, got)
		}
	}
	if left, _ := os.ReadDir(outside); len(left) > 0 {
		t.Errorf("the folder outside holds %v", left)
	}
	if blind := source.Mode() == "none" || source.Mode() == "replies"; !blind && len(c.Collect()) == 0 {
		t.Error("the fence keeps the coverage in too")
	}

	// The refusals mean something only if the same tries work without the fence.
	free := exec.Command(program)
	free.Stdin = strings.NewReader(strings.Join(forbidden, "\n") + "\n")
	replies, _ := free.StdoutPipe()
	if err := free.Start(); err != nil {
		t.Fatal(err)
	}
	want := strings.Repeat("done\n", len(forbidden))
	got, _ := io.ReadAll(io.LimitReader(replies, int64(len(want))))
	if _, _ = free.Process.Kill(), free.Wait(); string(got) != want {
		t.Errorf("without the fence: %q", got)
	}
}

// checkNoSurvivors gives a server and its two orphans a pipe, which ends only
// when all of them have.
func checkNoSurvivors(t *testing.T, start func(alive *os.File) (kill func())) {
	watch, alive, err := os.Pipe()
	if err = errors.Join(err, watch.SetDeadline(time.Now().Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	defer watch.Close()
	kill := start(alive)
	alive.Close()
	if _, err := io.ReadFull(watch, make([]byte, 2)); err != nil {
		t.Error("the orphans did not start:", err)
	}
	kill()
	if _, err := io.ReadAll(watch); err != nil {
		t.Error("a process survived:", err)
	}
}

func startWithOrphans(t *testing.T, source Source, scratch, program string, alive *os.File) client {
	c := startSpec(t, source, launch.Spec{Command: []string{program}, Writable: []string{scratch}, Files: map[int]*os.File{3: alive}})
	c.ask("spawn")
	return c
}

func startHost(t *testing.T, mode, program string, alive *os.File) (kill func()) {
	scratch := t.TempDir()
	host := exec.Command("/proc/self/exe", "-test.run=^TestFenceHoldsUnderEverySource$")
	host.Env = append(os.Environ(), "TMPDIR="+scratch, hostVariable+"="+mode+"\n"+scratch+"\n"+program)
	host.ExtraFiles, host.Stdout = []*os.File{alive}, os.Stdout
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	return func() { _, _ = host.Process.Kill(), host.Wait() }
}

func playHost(t *testing.T, mode, scratch, program string) {
	<-startWithOrphans(t, open(t, mode, mode, program), scratch, program, os.NewFile(3, "alive")).Done()
}
