// Package dashboard shows a campaign to the person who runs it: as a live view
// on a terminal, as plain lines elsewhere, and as tables at the end.
package dashboard

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/lspproxy/lspproxy/fuzzcore"
)

const (
	// Plain lines start this far apart, and slow down so that a night's log stays short.
	firstInterval = 2 * time.Second
	lastInterval  = time.Minute
	// speedWindow smooths out restarts.
	speedWindow = 5.0 // seconds
)

// A View shows progress. Other output must go through it, to stay above the
// live view. It is safe for concurrent use.
type View struct {
	mu  sync.Mutex
	out io.Writer
	// size is nil when out is not a terminal.
	size func() (width, height int)

	drawn    int // lines of the live view on the screen
	samples  []fuzzcore.Status
	titles   map[string]bool
	nextLine time.Time
	interval time.Duration
}

// New returns a view that writes to out.
func New(out io.Writer) *View {
	v := &View{out: out, interval: firstInterval}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		v.size = func() (int, int) {
			width, height, err := term.GetSize(int(f.Fd()))
			if err != nil || width == 0 || height == 0 {
				return 80, 24
			}
			return width, height
		}
	}
	return v
}

// Write prints a message in place of the live view, which comes back below it.
func (v *View) Write(p []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	_, _ = io.WriteString(v.out, v.erase())
	return v.out.Write(p)
}

func (v *View) erase() string {
	lines := v.drawn
	if v.drawn = 0; lines == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", lines)
}

// Update shows a new status.
func (v *View) Update(s fuzzcore.Status) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.samples = append(v.samples, s)
	for len(v.samples) > 2 && s.Seconds-v.samples[1].Seconds >= speedWindow {
		v.samples = v.samples[1:]
	}
	speed := 0.0
	if first := v.samples[0]; s.Seconds > first.Seconds {
		speed = float64(s.Cases-first.Cases) / (s.Seconds - first.Seconds)
	}
	if v.size == nil {
		v.printLines(s, speed)
		return
	}
	width, height := v.size()
	lines := render(s, speed, width-1, height-1)
	_, _ = io.WriteString(v.out, v.erase()+strings.Join(lines, "\n")+"\n")
	v.drawn = len(lines)
}

func (v *View) printLines(s fuzzcore.Status, speed float64) {
	resumed := v.titles == nil
	if resumed {
		v.titles, v.nextLine = map[string]bool{}, time.Now().Add(v.interval)
	}
	for _, title := range s.Titles {
		if !v.titles[title] && !resumed {
			fmt.Fprintf(v.out, "%s  found: %s\n", Clock(s.Seconds), Printable(title))
		}
		v.titles[title] = true
	}
	if time.Now().Before(v.nextLine) {
		return
	}
	v.interval = min(v.interval*5/4, lastInterval)
	v.nextLine = time.Now().Add(v.interval)
	fmt.Fprintf(v.out, "%s  cases %d (%.1f/s), coverage %d, corpus %d, findings %d%s\n",
		Clock(s.Seconds), s.Cases, speed, s.Coverage.Total, s.Corpus, s.Findings, remaining(s))
}

// Close takes the live view off the screen.
func (v *View) Close() { _, _ = v.Write(nil) }
