package launch

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// watchInterval costs about 0.3% of a core, and lets a server that fills
	// memory at full speed pass its limit by a few hundred megabytes.
	watchInterval = 100 * time.Millisecond
	// recheckDelay outlasts a fork on its way to exec, during which the
	// parent's memory is counted twice.
	recheckDelay = 20 * time.Millisecond
	// A last look takes at most lookTime, and may let a small limit be passed up to leastRoom.
	lookTime, leastRoom = 4 * time.Second, 2 << 30
	// busyWindow spans several scheduler ticks, so that a spinning thread
	// stands out.
	busyWindow = 50 * time.Millisecond
	// busyMinimum is more than an idle runtime's timers use in that window.
	busyMinimum = time.Millisecond
)

// watch keeps the list of processes fresh and enforces the memory limit.
func (p *Process) watch(limit int64, atLimit func(*Process)) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-ticker.C:
		}
		if used := p.survey(); limit == 0 || used <= limit {
			continue
		}
		time.Sleep(recheckDelay)
		if p.survey() > limit {
			p.sys.mu.Lock()
			p.sys.outOfMemory = true
			p.sys.mu.Unlock()
			p.lastLook(atLimit)
			p.Kill()
			return
		}
	}
}

// lastLook ends early for a server that has grown by half as much again.
func (p *Process) lastLook(look func(*Process)) {
	if look == nil {
		return
	}
	most, done := p.survey()*3/2, make(chan struct{})
	go func() { look(p); close(done) }()
	for deadline := time.Now().Add(lookTime); time.Now().Before(deadline) && p.survey() < max(most, leastRoom); {
		select {
		case <-done:
			return
		case <-time.After(recheckDelay):
		}
	}
}

// survey lists the server's tree anew and returns the memory that it holds.
func (p *Process) survey() (memory int64) {
	tree := descendants(p.sys.launcher.cmd.Process.Pid)
	for _, pid := range tree {
		memory += anonymousMemory(pid)
	}
	p.sys.mu.Lock()
	defer p.sys.mu.Unlock()
	p.sys.tree = tree
	return memory
}

func (p *Process) cpu() time.Duration {
	p.sys.mu.Lock()
	defer p.sys.mu.Unlock()
	if p.ended() {
		return p.sys.cpu
	}
	// Parents come first, so a child that is reaped meanwhile is missed for
	// once, and never counted twice.
	total := reapedCPU(p.sys.launcher.cmd.Process.Pid)
	for _, pid := range p.sys.tree {
		total += reapedCPU(pid) + ownCPU(pid)
	}
	p.sys.cpu = max(p.sys.cpu, total)
	return p.sys.cpu
}

func (p *Process) runnable() bool {
	p.sys.mu.Lock()
	defer p.sys.mu.Unlock()
	return slices.ContainsFunc(p.sys.tree, hasRunnableThread)
}

func (p *Process) maps() string {
	p.sys.mu.Lock()
	defer p.sys.mu.Unlock()
	if p.ended() {
		return p.sys.maps
	}
	if text := readProc("%d/maps", p.servingLocked()); text != "" {
		if p.sys.tracer != nil {
			text = p.sys.tracer.RestoreMaps(text)
		}
		p.sys.maps = text
	}
	return p.sys.maps
}

func (p *Process) serving() int {
	p.sys.mu.Lock()
	defer p.sys.mu.Unlock()
	return p.servingLocked()
}

// servingLocked looks once only: later on, a server may itself wait for a child.
func (p *Process) servingLocked() int {
	if p.sys.serving == 0 && p.sys.pid != 0 {
		p.sys.serving = behindWrappers(p.sys.pid)
	}
	return p.sys.serving
}

// behindWrappers goes down from each single thread that has handed both its
// input and its output to a child, as a shell or timeout(1) does.
func behindWrappers(pid int) int {
	for len(threads(pid)) == 1 {
		all := children(pid)
		i := slices.IndexFunc(all, func(child int) bool { return shareFile(pid, child, 0) && shareFile(pid, child, 1) })
		if i < 0 {
			break
		}
		pid = all[i]
	}
	return pid
}

// abort picks the main thread when none is busy, as in a deadlock.
func (p *Process) abort() {
	pid := p.serving()
	before := threadTimes(pid)
	time.Sleep(busyWindow)
	busiest, most := pid, busyMinimum
	for tid, now := range threadTimes(pid) {
		if spent := now - before[tid]; spent > most && !blocks(pid, tid, unix.SIGABRT) {
			busiest, most = tid, spent
		}
	}
	if pid == 0 || p.ended() {
		return
	}
	if blocks(pid, busiest, unix.SIGABRT) || unix.Tgkill(pid, busiest, unix.SIGABRT) != nil {
		_ = unix.Kill(pid, unix.SIGABRT) // Any thread will do, if one is left.
	}
}
