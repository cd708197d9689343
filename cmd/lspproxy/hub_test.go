package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/natstest"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

// hovering is a session of the test server, in which an editor hovers in a text.
func hovering(editor, content string) string {
	return fmt.Sprintf(`{"format":"lspproxy-session","version":1,"started":"2026-01-02T03:04:05Z","command":["testserver"],"cwd":"/w"}
{"t":1,"kind":"client","msg":{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"rootUri":"file:///w","clientInfo":{"name":%q},"capabilities":{}}}}
{"t":3,"kind":"client","msg":{"jsonrpc":"2.0","method":"textDocument/didOpen","params":{"textDocument":{"uri":"file:///w/a.txt","languageId":"text","version":1,"text":%q}}}}
{"t":4,"kind":"client","msg":{"jsonrpc":"2.0","id":2,"method":"textDocument/hover","params":{"textDocument":{"uri":"file:///w/a.txt"},"position":{"line":0,"character":1}}}}
`, editor, content)
}

func putSession(ctx context.Context, h *hub.Hub, content string) error {
	_, err := h.PutSession(ctx, content, 1, func(w io.Writer) error { _, err := io.WriteString(w, content); return err })
	return err
}

// holdings names all on a hub that can be read whole.
func holdings(ctx context.Context, h *hub.Hub, dir string) (map[string]bool, error) {
	have := map[string]bool{}
	sessions, err := h.Sessions(ctx)
	for _, s := range sessions {
		_, problem := h.FetchSession(ctx, s, dir)
		have["session "+s.Summary.Editor], err = true, errors.Join(err, problem)
	}
	for _, server := range []string{"testserver", "scribe"} {
		err = errors.Join(err, h.ReadEntries(ctx, server, hub.Cursor{}, false, func(e hub.Entry) error {
			_, problem := e.File()
			have["entry "+e.Name] = problem == nil
			return nil
		}))
	}
	var problems error
	err = errors.Join(err, h.ReadFindings(ctx, hub.Cursor{}, false, func(f hub.Finding) {
		_, problem := h.Evidence(ctx, f)
		have["finding "+f.Summary.Signature], problems = true, errors.Join(problems, problem)
	}))
	return have, errors.Join(err, problems)
}

// scribble shares a session, an entry and a finding, and notes each that is acknowledged.
func scribble(ctx context.Context, h *hub.Hub, name, folder string, acknowledged map[string]bool) error {
	finding := triage.Finding{Path: folder, Signature: name, Outcome: executor.Crash}
	if err := putSession(ctx, h, strings.Replace(hovering(name, strings.Repeat("x", 200_000)), "testserver", "gopls", 1)); err != nil {
		return err
	}
	acknowledged["session "+name] = true
	if err := h.PutEntry(ctx, "scribe", hub.Entry{Name: name}, []byte("{}")); err != nil {
		return err
	}
	acknowledged["entry "+name] = true
	if _, err := h.PutFinding(ctx, "scribe", finding); err != nil {
		return err
	}
	acknowledged["finding "+name] = true
	return nil
}

// leader returns the server that leads the hub's logs, which must have three copies.
func leader(t *testing.T, cluster *natstest.Cluster) (node *natstest.Node) {
	natstest.Await(t, "a leader with two current followers", func() bool {
		conn, err := nats.Connect(cluster.Hub())
		if err != nil {
			return false
		}
		defer conn.Close()
		js, _ := jetstream.New(conn)
		for _, name := range []string{"OBJ_lspproxy", "KV_lspproxy", "LSPPROXY"} {
			s, err := js.Stream(t.Context(), name)
			if err != nil {
				return false
			}
			peers := s.CachedInfo().Cluster
			i := slices.IndexFunc(cluster.Nodes, func(n *natstest.Node) bool { return n.Name == peers.Leader })
			if i < 0 || len(peers.Replicas) != 2 || !peers.Replicas[0].Current || !peers.Replicas[1].Current {
				return false
			}
			node = cluster.Nodes[i]
		}
		return true
	})
	return node
}

func startWorker(t *testing.T, address string) (cmd *exec.Cmd, out string) {
	out = filepath.Join(t.TempDir(), "out")
	seed := filepath.Join(t.TempDir(), "seed.txt")
	log, err := os.Create(filepath.Join(filepath.Dir(out), "log"))
	if err = errors.Join(err, os.WriteFile(seed, []byte("f(x, [y]) + 1\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	cmd = exec.Command("lspproxy", "fuzz", seed, "--hub", address, "--out", out, "--coverage", "replies", "--minimize-share", "0", "--", "testserver")
	cmd.Env, cmd.Stdout, cmd.Stderr = privateEnv(t), log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait() // It may have ended.
		if said, _ := os.ReadFile(log.Name()); log.Close() == nil && t.Failed() {
			t.Logf("a worker said:\n%s", said)
		}
	})
	return cmd, out
}

func TestAClusterLosesNothingWhenANodeAndAWorkerAreKilled(t *testing.T) {
	ctx, cluster := t.Context(), natstest.Start(t, 3, "")
	persist := func(what string, try func() error) {
		t.Helper()
		natstest.Await(t, what, func() bool {
			err := try()
			if err != nil {
				t.Logf("%s: %v", what, err)
			}
			return err == nil
		})
	}
	var h *hub.Hub
	persist("the cluster", func() (err error) { h, err = hub.Open(ctx, cluster.Hub(), hub.Options{Create: true}); return err })
	defer h.Close()
	for _, credentials := range []string{"", "lspproxy:guessed"} {
		cmd := exec.CommandContext(ctx, "lspproxy", "sessions", cluster.URL(credentials))
		cmd.Env = slices.DeleteFunc(privateEnv(t), func(v string) bool { return strings.HasPrefix(v, "NATS_") })
		if said, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(said), "refused") || strings.Contains(string(said), "guessed") {
			t.Errorf("with the credentials %q: %s, %s", credentials, cmd.ProcessState, said)
		}
	}

	// What the first worker finds is known only to it and to the hub when it dies.
	persist("a session", func() error { return putSession(ctx, h, hovering("before", "f(BOOM)")) })
	victim, _ := startWorker(t, cluster.Hub())
	var before map[string]bool
	count := func(have map[string]bool, kind string) int {
		return len(slices.DeleteFunc(slices.Collect(maps.Keys(have)), func(name string) bool { return !strings.HasPrefix(name, kind) }))
	}
	natstest.Await(t, "entries and a finding", func() bool {
		have, err := holdings(ctx, h, t.TempDir())
		before = have
		return err == nil && count(have, "entry") > 1 && count(have, "finding") > 0
	})
	survivor, out := startWorker(t, cluster.Hub())

	// All three kinds are written without a pause as the node dies.
	folder, acknowledged := t.TempDir(), maps.Clone(before)
	if err := (&testcase.Case{}).Save(filepath.Join(folder, "case.json")); err != nil {
		t.Fatal(err)
	}
	doomed := leader(t, cluster)
	var rounds atomic.Int64
	var scribe sync.WaitGroup
	defer scribe.Wait()
	writing, stopWriting := context.WithCancel(ctx)
	defer stopWriting()
	scribe.Go(func() {
		for i := 0; writing.Err() == nil; i++ {
			if scribble(writing, h, fmt.Sprint("scribble-", i), folder, acknowledged) == nil {
				rounds.Add(1)
			}
		}
	})
	natstest.Await(t, "writes", func() bool { return rounds.Load() >= 2 })
	_ = victim.Process.Kill()
	doomed.Kill()
	atDeath := rounds.Load()
	natstest.Await(t, "writes to two nodes", func() bool { return rounds.Load() >= atDeath+3 })
	stopWriting()
	scribe.Wait()

	// The survivor takes a new session in, has what the dead one shared, and shares what it finds.
	persist("a later session", func() error { return putSession(ctx, h, hovering("after", "f(QUIT)")) })
	var local []triage.Finding
	natstest.Await(t, "the survivor to catch up", func() bool {
		local, _ = triage.CampaignFindings(out, nil)
		for name := range before {
			entry, isEntry := strings.CutPrefix(name, "entry ")
			if _, err := os.Stat(filepath.Join(out, "corpus", entry+".json")); isEntry && err != nil {
				return false
			}
		}
		return len(local) >= 2
	})
	for _, f := range local {
		acknowledged["finding "+f.Signature] = true
	}
	persist("all that was acknowledged", func() error {
		have, err := holdings(ctx, h, t.TempDir())
		for name := range acknowledged {
			if !have[name] {
				err = errors.Join(err, errors.New("the hub lacks the "+name))
			}
		}
		return err
	})
	_, _ = survivor.Process.Signal(os.Interrupt), survivor.Wait()
	for _, file := range []string{"campaign.json", "worker.json", "../log"} {
		if data, err := os.ReadFile(filepath.Join(out, file)); err != nil || strings.Contains(string(data), cluster.Password) {
			t.Errorf("%s is missing, or has the password: %v", file, err)
		}
	}
	persist("the fleet's findings", func() error {
		cmd := exec.CommandContext(ctx, "lspproxy", "findings", "--json", cluster.Hub())
		cmd.Env = privateEnv(t)
		var listed []triage.Finding
		if said, _ := cmd.Output(); json.Unmarshal(said, &listed) != nil || len(listed) < count(acknowledged, "finding") {
			return fmt.Errorf("it lists %d", len(listed))
		}
		return nil
	})
}
