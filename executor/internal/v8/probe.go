package v8

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/executor/internal/modules"
)

const (
	// An agent answers from its event loop, so a busy one is late. patience lets
	// a child finish loading its scripts. It is spent once on each busy spell.
	patience = 2 * time.Second
	// maxReport is some fifty times the first report of TypeScript's compiler.
	maxReport = 64 << 20
)

// Start starts a server with an agent in each of its Node processes.
func (s *Source) Start(spec launch.Spec) (*launch.Process, feature.Probe, error) {
	for _, script := range s.initial {
		if script.changed() {
			return nil, nil, fmt.Errorf("%s changed during the campaign: run the command again to cover the new build", script.path)
		}
	}
	box, err := openMailbox(spec.Writable)
	if err != nil {
		return nil, nil, err
	}
	box.install(&spec)
	process, err := launch.Start(spec)
	if err != nil {
		box.close()
		return nil, nil, err
	}
	p := &probe{source: s, box: box, scratch: spec.Writable, agents: map[*agent]bool{}}
	go p.accept()
	s.running.Go(func() {
		<-process.Done()
		box.flush(time.Now().Add(patience))
		box.close()
	})
	return process, p, nil
}

// probe gathers the reports of one server's agents.
type probe struct {
	source  *Source
	box     *mailbox
	scratch []string
	hits    []feature.Feature // guarded by the source's lock

	mu     sync.Mutex
	agents map[*agent]bool
}

// An agent is one process or worker thread.
type agent struct {
	conn  net.Conn
	views map[string]view // by path; only the agent's reader uses it
	asked chan struct{}   // closed by the answer, and nil if none is due; guarded by probe.mu
}

// Collect asks all agents at once. What one says late goes to a later call.
func (p *probe) Collect() []feature.Feature {
	deadline := time.Now().Add(patience)
	p.box.flush(deadline)
	for _, answered := range p.ask() {
		select {
		case <-answered:
		case <-time.After(time.Until(deadline)):
		}
	}
	p.source.Lock()
	defer p.source.Unlock()
	hits := p.hits
	p.hits = nil
	return hits
}

// ask passes over the agents that still owe an answer.
func (p *probe) ask() (answers []chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for a := range p.agents {
		if a.asked == nil {
			a.asked = make(chan struct{})
			answers = append(answers, a.asked)
			_, _ = a.conn.Write([]byte{0}) // The reader notices an agent that is gone.
		}
	}
	return answers
}

func (p *probe) accept() {
	for {
		conn, err := p.box.listener.Accept()
		if err != nil {
			return
		}
		a := &agent{conn: conn, views: map[string]view{}}
		p.mu.Lock()
		p.agents[a] = true
		p.mu.Unlock()
		go p.read(a)
	}
}

// read never waits for Collect, as an agent's writes block its server.
func (p *probe) read(a *agent) {
	defer a.conn.Close()
	defer p.release(a, true)
	lines := bufio.NewScanner(a.conn)
	lines.Buffer(nil, maxReport)
	for lines.Scan() {
		var reports []scriptReport
		if json.Unmarshal(lines.Bytes(), &reports) != nil {
			return // It was killed in the middle of a line.
		}
		p.record(a, reports)
		p.release(a, false)
	}
}

// release ends the wait for an agent.
func (p *probe) release(a *agent, gone bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if a.asked != nil {
		close(a.asked)
		a.asked = nil
	}
	if gone {
		delete(p.agents, a)
	}
}

func (p *probe) record(a *agent, reports []scriptReport) {
	s := p.source
	s.Lock()
	defer s.Unlock()
	for _, r := range reports {
		v, known := a.views[r.Path]
		if !known && !modules.Within(p.scratch, r.Path) {
			v = s.view(r)
		}
		if a.views[r.Path] = v; v.script == nil {
			continue
		}
		v.apply(r, func(f feature.Feature) {
			if !s.Seen[f] {
				s.Seen[f], p.hits = true, append(p.hits, f)
			}
		})
	}
}
