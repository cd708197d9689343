package experiment

import (
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/cover"
)

// rising returns a trial of 100 s whose coverage grows by step each second.
func rising(arm string, step, seeds int, signatures ...string) Trial {
	t := Trial{Server: "s", Arm: arm, Seconds: 100, Seeds: seeds, Coverage: step * curveSteps}
	for i := range curveSteps {
		t.Curve = append(t.Curve, step*(i+1))
	}
	for _, s := range signatures {
		t.Crashes = append(t.Crashes, Crash{Signature: s})
	}
	return t
}

func TestTrialsAreSummedUpByMedianAndRange(t *testing.T) {
	s := summarize([]Trial{
		rising("lspfuzz", 1, 0), rising("lspfuzz", 3, 0), rising("bin", 1, 0),
		rising("full", 40, 1000, "a", "a", "b"), rising("full", 10, 100, "c"), rising("full", 20, 100),
	}).Servers[0]
	full, paper, bin := s.Arms[0], s.Arms[1], s.Arms[2]
	if full.Coverage != (Spread{2000, 1000, 4000}) || full.Gain != (Spread{1900, 900, 3000}) || paper.Coverage.Median != 200 {
		t.Errorf("got the coverage %v, the gain %v, and %v for lspfuzz", full.Coverage, full.Gain, paper.Coverage)
	}
	if full.Crashes != (Spread{1, 0, 2}) || full.AllCrashes != 3 {
		t.Errorf("got the crash locations %v, and %d in all", full.Crashes, full.AllCrashes)
	}
	if full.CatchUp != 10 || bin.CatchUp != 0 {
		t.Errorf("full reaches lspfuzz at %v s and bin at %v, want 10 and never", full.CatchUp, bin.CatchUp)
	}
}

func TestACurveCountsNothingBeforeItsTime(t *testing.T) {
	curve := resample([]cover.Point{{Seconds: 0, Coverage: 1}, {Seconds: 4, Coverage: 2}, {Seconds: 4.1, Coverage: 3}, {Seconds: 201, Coverage: 9}}, 200)
	if got := []int{curve[0], curve[1], curve[2], curve[98], curve[99]}; !slices.Equal(got, []int{1, 2, 3, 3, 9}) {
		t.Errorf("got %v", got)
	}
}

func TestVersion1Opens(t *testing.T) {
	out := t.TempDir()
	if err := os.CopyFS(out, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	results, err := sumUp(out)
	if err != nil || len(results.Servers) != 1 || results.Servers[0].Arms[0].AllCrashes == 0 {
		t.Fatalf("got %+v (%v), want one server with crashes", results, err)
	}
	page, _ := os.ReadFile(filepath.Join(out, "results.md"))
	if want := results.Servers[0].Arms[0].Coverage.String(); !strings.Contains(string(page), "| "+want+" |") {
		t.Errorf("the table lacks the coverage %s:\n%s", want, page)
	}
}

func TestAServersNameStaysTextInAPlot(t *testing.T) {
	s := summarize([]Trial{rising("full", 1, 0)}).Servers[0]
	s.Name = "<a&b>"
	d, texts := xml.NewDecoder(strings.NewReader(string(plot(s, 100)))), []string{}
	token, err := d.Token()
	for ; err == nil; token, err = d.Token() {
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	if !errors.Is(err, io.EOF) || !slices.Contains(texts, s.Name) || !slices.Contains(texts, "full") {
		t.Errorf("got the texts %q (%v)", texts, err)
	}
}
