package seedgen

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

func marked(cases []*testcase.Case) []*testcase.Case {
	return slices.DeleteFunc(cases, func(c *testcase.Case) bool { return !c.Origin.Marked })
}

func TestAMarkGetsTheStepsBeforeItWhereverTheOthersAreCut(t *testing.T) {
	const keys = "abcdefghijklmnopqrstuvwxyz"
	for typed := 1; typed < 120; typed += 13 {
		for _, wait := range []time.Duration{0, 2 * longPause} {
			s := newScript("/w")
			s.open("a.c", "")
			s.prepend("a.c", strings.Repeat(keys, 5)[:typed])
			want := s.whole(t).Fold(typed + 1).Files[0].Text
			s.at += wait
			s.event(recorder.Event{Kind: recorder.Mark})
			s.disk(recorder.File, "late.h", "")
			s.prepend("a.c", strings.Repeat("!", 100))
			got := marked(s.episodes(t))
			if len(got) != 1 {
				t.Fatalf("%d keys and %v: %d marked episodes", typed, wait, len(got))
			}
			equal(t, "steps", len(got[0].Steps), 1+min(typed, maxSteps))
			equal(t, "last text", got[0].StateAt(len(got[0].Steps)).Open["a.c"].Text, want)
			equal(t, "files", fileNames(got[0]), "a.c late.h")
		}
	}
}

func TestAMarkedEpisodeIsNotThinnedAndAimsAtItsPlace(t *testing.T) {
	s := newScript("/w")
	s.open("a.c", "x\r\né = y;")
	s.open("b.c", "")
	for range 9 {
		s.ask("textDocument/documentSymbol", `{'textDocument':{'uri':'@/a.c'}}`, "[]")
	}
	s.event(recorder.Event{Kind: recorder.Mark, Path: "a.c", Line: 2, Column: 6})
	s.event(recorder.Event{Kind: recorder.Mark, Path: "a.c", Line: 99, Column: 99})
	s.event(recorder.Event{Kind: recorder.Mark, Path: "../never-opened.c", Line: 1})
	got := marked(s.episodes(t))
	lead := "open a.c; open b.c" + strings.Repeat("; request textDocument/documentSymbol", 9)
	equal(t, "marked episodes", len(got), 3)
	equal(t, "steps", outline(got[0]), lead+"; edit a.c; request textDocument/hover")
	equal(t, "places", fmt.Sprint(got[0].Steps[11].Edits, got[1].Steps[11].Edits), "[{8 8 }] [{10 10 }]")
	equal(t, "steps without a place", outline(got[2]), lead)
}

func TestAMarkedEpisodeSurvivesAnUnmarkedTwin(t *testing.T) {
	s := newScript("/w")
	s.open("a.c", "x")
	twin := s.write(t)
	s.event(recorder.Event{Kind: recorder.Mark})
	equal(t, "marked episodes", len(marked(seeds(t, twin, s.write(t)))), 1)
}

func TestARequestCutOffByAPauseStillWaitsForItsReply(t *testing.T) {
	s := newScript("/w")
	s.open("a.c", "x")
	s.client(`'id':5,'method':'workspace/symbol','params':{}`)
	s.event(recorder.Event{Kind: recorder.Pause})
	s.event(recorder.Event{Kind: recorder.Resume})
	s.notify("didClose", "a.c")
	equal(t, "steps", outline(s.whole(t)), "open a.c; request workspace/symbol; close a.c")
}
