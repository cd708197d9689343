package seedgen

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/capturetest"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestCaptures(t *testing.T) {
	for _, capture := range capturetest.All(t) {
		t.Run(capture.Name, func(t *testing.T) {
			session := capture.WriteSession(t, t.TempDir())
			inputs, err := Whole(t.Context(), []string{session}, nil)
			if err != nil {
				t.Fatal(err)
			}
			whole := inputs[0].Cases[0]
			equal(t, "root", whole.Origin.Root, capture.Root)
			end := whole.StateAt(len(whole.Steps))
			for name, want := range capture.Final {
				got, _ := end.Text(name)
				equal(t, name, got, strings.ReplaceAll(want, "\r\n", "\n"))
			}
			checkRequests(t, capture, whole)
			episodes := seeds(t, session)
			checkEpisodes(t, whole, episodes)
			for _, c := range append(episodes, whole) {
				data, _ := json.Marshal([]any{c.Profile, c.Files, c.Steps})
				if strings.Contains(string(data), filepath.Dir(capture.Root)) {
					t.Fatalf("a case mentions the root %s", capture.Root)
				}
			}
		})
	}
}

// checkRequests compares each request's holes with what was on the wire.
func checkRequests(t *testing.T, capture capturetest.Capture, c *testcase.Case) {
	var tracker workspace.Tracker
	var requests []frame.Message
	results := map[string]any{}
	for _, wire := range capture.Messages {
		m, _ := frame.Scan(wire.Body())
		if wire.From == recorder.Server {
			if tracker.Server(m); m.IsResponse() {
				results[string(m.ID)] = reply.Decode(m.Result)
			}
		} else if tracker.Client(m); m.IsRequest() && !slices.Contains(notSteps, m.Method) {
			requests = append(requests, m)
		}
	}
	check := wireCheck{t: t, state: c.StateAt(0), tracker: &tracker, results: map[int]any{}}
	for _, step := range c.Steps {
		if step.Op == testcase.OpRequest {
			equal(t, "method", step.Method, requests[0].Method)
			check.value(step.Params, reply.Decode(requests[0].Params))
			if _, linked := step.Params.(testcase.Ref); !linked && strings.HasSuffix(step.Method, "/resolve") {
				t.Errorf("%s does not refer to a reply", step.Method)
			}
			check.results[step.ID] = results[string(requests[0].ID)]
			requests = requests[1:]
		}
		if err := check.state.Apply(&step); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, "requests left over", len(requests), 0)
	if check.places == 0 {
		t.Error("there are no places")
	}
}

type wireCheck struct {
	t       *testing.T
	state   *testcase.State
	tracker *workspace.Tracker
	results map[int]any
	places  int
}

func (w *wireCheck) value(v, recorded any) {
	switch v := v.(type) {
	case testcase.Place:
		w.place(v, recorded)
	case testcase.URI:
		name, _ := w.tracker.Path(recorded.(string))
		equal(w.t, "URI", string(v), name)
	case testcase.Ref:
		if result, ok := w.results[v.Step]; ok && likeness(reply.Pick(result, v.Pick)[v.Index], recorded) == 0 {
			w.t.Errorf("%+v does not pick %v", v, recorded)
		}
		w.value(v.Fallback, recorded)
	case []any:
		for i, item := range v {
			w.value(item, recorded.([]any)[i])
		}
	case map[string]any:
		if v["line"] != nil && v["character"] != nil {
			w.t.Errorf("the position %v is not a place", v)
		}
		for key, member := range v {
			w.value(member, recorded.(map[string]any)[key])
		}
	default:
		equal(w.t, "value", v, recorded)
	}
}

func (w *wireCheck) place(p testcase.Place, recorded any) {
	var want text.Position
	data, _ := json.Marshal(recorded)
	_ = json.Unmarshal(data, &want)
	content, _ := w.state.Text(p.Path)
	m := text.NewMapper(content, w.tracker.Encoding())
	if _, exact := m.PositionOffset(want); exact != (p.Fault == "") {
		w.t.Errorf("%v became %+v", want, p)
	} else if exact {
		equal(w.t, "position", m.OffsetPosition(p.Offset), want)
	}
	w.places++
}

// checkEpisodes checks that the episodes make every edit of the session on the
// same text, and keep every method.
func checkEpisodes(t *testing.T, whole *testcase.Case, episodes []*testcase.Case) {
	history := func(cases ...*testcase.Case) (texts, methods []string) {
		for _, c := range cases {
			state := c.StateAt(0)
			for _, step := range c.Steps {
				if _ = state.Apply(&step); step.Op == testcase.OpEdit {
					texts = append(texts, state.Open[step.Path].Text)
				}
				methods = append(methods, step.Method)
			}
		}
		slices.Sort(methods)
		return texts, slices.Compact(methods)
	}
	wantTexts, wantMethods := history(whole)
	texts, methods := history(episodes...)
	equal(t, "the edits give the same texts", slices.Equal(texts, wantTexts), true)
	equal(t, "methods", fmt.Sprint(methods), fmt.Sprint(wantMethods))
	if len(episodes) < 7 || len(episodes) > 26 {
		t.Errorf("two minutes made %d episodes", len(episodes))
	}
	for _, c := range episodes {
		if len(c.Steps) > maxSteps+10 || len(c.Files) < 2 {
			t.Errorf("an episode has %d steps and %d files", len(c.Steps), len(c.Files))
		}
	}
}
