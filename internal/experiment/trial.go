package experiment

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore"
	"github.com/lspproxy/lspproxy/internal/cover"
	"github.com/lspproxy/lspproxy/internal/jsonfile"
	"github.com/lspproxy/lspproxy/internal/triage"
)

const (
	trialsDir = "trials"
	// A signature settles in the first moments of minimising.
	minimizeTime = 20 * time.Second
	// curveSteps cut a trial finely enough to tell a hundredth of it.
	curveSteps = 100
)

var trialFormat = jsonfile.Format{Name: "lspproxy-trial", Version: 1}

// A Trial is one campaign, measured. Its coverage is beyond that of an idle server.
type Trial struct {
	Server  string  `json:"server"`
	Arm     string  `json:"arm"`
	Number  int     `json:"number"`
	Seconds float64 `json:"seconds"`
	// Setup is a digest of the server's program and arguments, and of its inputs.
	Setup string `json:"setup"`
	// CPU is the processor time that the campaign and its servers used, in seconds.
	CPU      float64 `json:"cpu"`
	Cases    int     `json:"cases"`
	Mode     string  `json:"mode"`
	Idle     int     `json:"idle"`
	Seeds    int     `json:"seeds"`
	Coverage int     `json:"coverage"`
	// Failed counts the cases of its corpus that brought the server down when they were measured.
	Failed  int     `json:"failed"`
	Crashes []Crash `json:"crashes"`
	// Curve is the coverage at the end of equal parts of the trial.
	Curve []int `json:"curve"`
}

// A Crash is a confirmed one, with its signature as it was found and once minimised.
type Crash struct {
	Found     string `json:"found"`
	Signature string `json:"signature"`
	Title     string `json:"title"`
}

func (t Trial) signatures() (all []string) {
	for _, c := range t.Crashes {
		all = append(all, c.Signature)
	}
	return all
}

func distinct(signatures []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(signatures))))
}

func (t Trial) locations() int { return distinct(t.signatures()) }

func readTrials(out string) (trials []Trial, err error) {
	entries, err := os.ReadDir(filepath.Join(out, trialsDir))
	for _, entry := range entries {
		var t Trial
		if path := filepath.Join(out, trialsDir, entry.Name()); filepath.Ext(path) == ".json" {
			if err := trialFormat.Read(path, &t); err != nil {
				return nil, err
			}
			if len(t.Curve) != curveSteps || !filepath.IsLocal(t.Server) || !slices.Contains(Arms(), t.Arm) {
				return nil, fmt.Errorf("%s is damaged: remove it, and the trial runs again", path)
			}
			trials = append(trials, t)
		}
	}
	return trials, err
}

// runTrial does all its work on one core, so that it takes nothing from another trial.
func (e *experiment) runTrial(ctx context.Context, s slot, core int) (Trial, error) {
	dir := filepath.Join(e.Out, "work", filepath.FromSlash(s.String()))
	if err := os.RemoveAll(dir); err != nil { // One that was cut short has had other conditions.
		return Trial{}, err
	}
	inputs := e.Paths
	if s.arm.files {
		inputs = []string{s.server.files}
	}
	var status fuzzcore.Status
	cpu, err := e.command(ctx, core, s.server, &status, slices.Concat([]string{"fuzz"}, inputs, s.arm.flags,
		[]string{"--out", dir, "--time", e.Time.String(), "--seed", strconv.Itoa(s.number), "--minimize-share", "0"})...)
	if err != nil {
		return Trial{}, err
	}
	measured := cover.Result{Mode: status.Coverage.Mode}
	if status.Corpus == 0 {
		e.Log.Warn(fmt.Sprintf("%s kept no case in %s, so its coverage is 0: raise --time", s, e.Time))
	} else if _, err := e.command(ctx, core, s.server, &measured, "cover", "--over-time", dir); err != nil {
		return Trial{}, err
	}
	t := Trial{
		Server: s.server.name, Arm: s.arm.name, Number: s.number, Seconds: e.Time.Seconds(), CPU: math.Round(cpu.Seconds()),
		Setup: s.server.setup, Cases: status.Cases, Mode: measured.Mode, Idle: measured.Idle, Seeds: measured.Seeds, Failed: measured.Failed,
		Curve: resample(measured.Curve, e.Time.Seconds()),
	}
	t.Coverage = t.Curve[curveSteps-1]
	if t.Crashes, err = e.signCrashes(ctx, core, s.server, dir); err != nil {
		return t, err
	}
	return t, trialFormat.Write(filepath.Join(e.Out, trialsDir, fmt.Sprintf("%s.%s.%d.json", t.Server, t.Arm, t.Number)), t)
}

// resample gives the last part whatever ended after the trial's time.
func resample(points []cover.Point, seconds float64) []int {
	curve := make([]int, curveSteps)
	for _, p := range points {
		for i := min(max(0, int(math.Ceil(p.Seconds/seconds*curveSteps))-1), curveSteps-1); i < curveSteps; i++ {
			curve[i] = p.Coverage
		}
	}
	return curve
}

// signCrashes minimises a campaign's confirmed crashes, each once in an experiment.
func (e *experiment) signCrashes(ctx context.Context, core int, s *server, dir string) ([]Crash, error) {
	findings, err := triage.CampaignFindings(dir, e.Log)
	if err != nil {
		return nil, err
	}
	crashes := []Crash{}
	for _, f := range findings {
		if !f.Confirmed || f.Outcome != executor.Crash {
			continue
		}
		key := [2]string{s.name, f.Signature}
		e.mu.Lock()
		if e.crashes[key] == nil {
			e.crashes[key] = sync.OnceValues(func() (Crash, error) {
				c, out := Crash{Found: f.Signature}, filepath.Join(e.Out, "findings", s.name, filepath.Base(f.Path))
				_, err := e.command(ctx, core, s, &c, "minimize", f.Path, "--out", out+"/", "--time", minimizeTime.String())
				return c, err
			})
		}
		sign := e.crashes[key]
		e.mu.Unlock()
		c, err := sign()
		if err != nil && ctx.Err() == nil {
			e.Log.Warn(fmt.Sprintf("counting %s as it was found: %v", f.Path, err))
			c = Crash{Found: f.Signature, Signature: f.Signature, Title: f.Title}
		}
		crashes = append(crashes, c)
	}
	return crashes, ctx.Err()
}

// command runs lspproxy on a core, without the user's settings, and decodes its result.
func (e *experiment) command(ctx context.Context, core int, s *server, result any, args ...string) (cpu time.Duration, err error) {
	cmd := exec.CommandContext(ctx, e.Program, slices.Concat(args, []string{"--json", "--config", e.settings(), "--"}, s.command)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "LSPPROXY_") })
	// An interrupt lets it remove its scratch folders.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	err = runOn(core, cmd)
	const withFindings = 1
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != withFindings) {
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return 0, fmt.Errorf("%s: %w: %s", args[0], err, strings.TrimPrefix(lines[len(lines)-1], "lspproxy: "))
	}
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), json.Unmarshal(stdout.Bytes(), result)
}

// settings is the path of an empty settings file.
func (e *experiment) settings() string { return filepath.Join(e.Out, "work", "empty.toml") }
