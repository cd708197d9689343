package launch

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func eachFence(t *testing.T, test func(t *testing.T, name string, fences []fence)) {
	for name, fences := range testFences() {
		t.Run(name, func(t *testing.T) { test(t, name, fences) })
	}
}

func (c client) enforces(gap string) bool { return !slices.Contains(c.sys.launcher.gaps, gap) }

func TestNetwork(t *testing.T) {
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
	eachFence(t, func(t *testing.T, _ string, fences []fence) {
		c := startClient(t, Spec{}, fences)
		tcpReply, udpReply := c.ask("tcp "+tcp.Addr().String()), c.ask("udp "+udp.LocalAddr().String())
		if reached := tcpReply == "ok" || udpReply == "ok"; reached == c.enforces(gapNetwork) {
			t.Errorf("tcp: %s; udp: %s; but the gaps are %q", tcpReply, udpReply, c.sys.launcher.gaps)
		}
	})
}

func TestWrites(t *testing.T) {
	eachFence(t, func(t *testing.T, name string, fences []fence) {
		inside, outside := filepath.Join(t.TempDir(), "a b\n"), t.TempDir()
		link, kept := filepath.Join(outside, "link"), filepath.Join(outside, "kept")
		for _, err := range []error{
			os.Mkdir(inside, 0o700), os.Symlink(inside, link), os.Symlink(outside, filepath.Join(inside, "out")),
			os.WriteFile(kept, []byte("original"), 0o600),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		c := startClient(t, Spec{Dir: link, Writable: []string{link}}, fences)
		for _, line := range []string{"mkdir sub", "write sub/new", "take sub/new", "remove sub", "write /dev/null", "read " + kept} {
			c.must(line)
		}
		if text, _ := os.ReadFile(filepath.Join(inside, "new")); string(text) != "changed" {
			t.Errorf("the scratch file holds %q", text)
		}
		if !c.enforces(gapWrites) {
			c.must("write " + kept)
			return
		}
		forbidden := []string{"write " + kept, "write out/new", "mkdir out/dir", "take " + kept, "remove " + kept}
		if name == "namespaces" {
			forbidden = append(forbidden, "chmod "+kept, "truncate "+kept)
		}
		for _, line := range forbidden {
			if c.ask(line) == "ok" {
				t.Errorf("%q was allowed", line)
			}
		}
		if text, _ := os.ReadFile(kept); string(text) != "original" {
			t.Errorf("the file outside holds %q", text)
		}
	})
}

func TestUnenforcedMatchesARealStart(t *testing.T) {
	if got, want := Unenforced(), startClient(t, Spec{}, bestFences()).sys.launcher.gaps; !slices.Equal(got, want) {
		t.Errorf("Unenforced() = %q, want %q", got, want)
	}
}

func TestRefusedFenceGivesWayToTheNext(t *testing.T) {
	// A new mount namespace cannot share its root with the parent.
	refused := fence{Namespaces: mountNS | syscall.CLONE_FS}
	c := startClient(t, Spec{}, []fence{refused, {}})
	c.must("write /dev/null")
	if want := []string{gapNetwork, gapWrites}; !slices.Equal(c.sys.launcher.gaps, want) {
		t.Errorf("gaps = %q, want %q", c.sys.launcher.gaps, want)
	}
}

func TestServerIsAnOrdinaryProcessInItsOwnSession(t *testing.T) {
	const statSession = 3
	c := startClient(t, Spec{}, bestFences())
	if pid := c.ask("pid"); pid == "1" {
		t.Error("the server is PID 1")
	}
	if number(stat(c.PID()), statSession) == number(stat(os.Getpid()), statSession) {
		t.Error("the server shares our session, and so our terminal")
	}
	_, limits, _ := strings.Cut(readProc("%d/limits", c.PID()), "Max core file size")
	if fields := strings.Fields(limits); fields[1] != "0" && fields[1] != "1" {
		t.Errorf("the limit on core files is %s", fields[1])
	}
}

func TestInheritedDescriptorsStayOut(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "open"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	const fd = 200
	if err := syscall.Dup3(int(file.Fd()), fd, 0); err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(fd)
	c := startClient(t, Spec{Files: map[int]*os.File{40: file}}, bestFences())
	c.must("read /proc/self/fd/40")
	if c.ask(fmt.Sprint("read /proc/self/fd/", fd)) == "ok" {
		t.Error("the server inherited a descriptor")
	}
}

func TestMemoryLimit(t *testing.T) {
	self := testCommand()
	for name, command := range map[string][]string{
		"server": self,
		"child":  append([]string{"sh", "-c", `"$@"; :`, "sh"}, self...),
	} {
		t.Run(name, func(t *testing.T) {
			c := startClient(t, Spec{Command: command, MemoryLimit: 200 << 20}, bestFences())
			c.must("reserve")
			if used := c.survey(); used == 0 || used > 200<<20 {
				t.Fatalf("reserved addresses count as %d bytes", used)
			}
			c.ask("fill")
			c.finish()
			if got, want := c.Exit(), (Exit{Code: -1, Signal: "SIGKILL", OutOfMemory: true}); got != want {
				t.Errorf("Exit() = %+v, want %+v", got, want)
			}
		})
	}
}

func TestNoSurvivors(t *testing.T) {
	endings := map[Exit]func(client){
		{Code: 7}:                     func(c client) { c.ask("exit") },
		{Code: -1, Signal: "SIGKILL"}: func(c client) { c.Kill(); c.Kill() },
	}
	eachFence(t, func(t *testing.T, _ string, fences []fence) {
		for want, end := range endings {
			c := startClient(t, Spec{}, fences)
			c.must("spawn")
			tree := descendants(c.sys.launcher.cmd.Process.Pid)
			end(c)
			c.finish()
			if got := c.Exit(); got != want || len(tree) != 2 || slices.ContainsFunc(tree, running) {
				t.Errorf("Exit() = %+v, want %+v and both of %v gone", got, want, tree)
			}
		}
	})
}

func TestNoSurvivorsOfAKilledParent(t *testing.T) {
	eachFence(t, func(t *testing.T, name string, _ []fence) {
		parent := exec.Command(testCommand()[0], serverFlag)
		stdin, _ := parent.StdinPipe()
		stdout, _ := parent.StdoutPipe()
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(stdin, "nest", name)
		reply, _ := bufio.NewReader(stdout).ReadString('\n')
		_ = parent.Process.Kill()
		_ = parent.Wait()
		tree := ids(strings.Fields(reply))
		if len(tree) != 3 {
			t.Fatalf("want a server, an orphan and a launcher, got %q", reply)
		}
		await(t, "the tree to end", func() bool { return !slices.ContainsFunc(tree, running) })
	})
}

// Root's fence is built differently from everyone else's.
func TestWithoutRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run without root")
	}
	dir := t.TempDir()
	program, err := os.ReadFile(testCommand()[0])
	for _, err := range []error{err, os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o777), os.WriteFile(dir+"/test", program, 0o755)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	const nobody = 65534
	cmd := exec.Command(dir + "/test")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "TMPDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := cmd.CombinedOutput(); cmd.Process == nil {
		t.Skip("cannot become another user:", err)
	} else if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
