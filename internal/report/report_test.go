package report

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

const markup = `</pre></title><blink id="x">&amp;<script>document.body.remove()</script>`

// hostileCampaign has markup wherever a source or a server can put words.
func hostileCampaign(t *testing.T) string {
	t.Helper()
	out := t.TempDir()
	folder, err := outdir.Lock(out)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Unlock()
	status := fuzzcore.Status{
		Server: []string{"<blink>"}, Curve: []fuzzcore.Point{{}, {Seconds: 600, Coverage: 1234}},
		Mutators: []fuzzcore.MutatorStats{{Name: markup, Kind: "change", Features: 5, Seconds: 1}},
		Methods:  []fuzzcore.MethodStats{{Method: markup, Advertised: true, LastProblem: markup}},
	}
	c := &testcase.Case{Files: []testcase.File{{Path: "a&b.c", Text: markup}}, Steps: []testcase.Step{
		{Op: testcase.OpOpen, Path: "a&b.c"},
		{Op: testcase.OpRequest, Method: markup, Params: []any{testcase.Place{Path: "a&b.c", Offset: 2}, testcase.Place{Path: "a&b.c", Offset: 5}}},
	}}
	_, err = triage.WriteFinding(filepath.Join(outdir.Findings(out), "one"), triage.Evidence{
		Case: c, Server: executor.Options{Command: status.Server},
		Result: &executor.Result{Outcome: executor.Crash, Server: &executor.ServerInfo{Version: markup}, Failure: executor.Failure{
			Signature: markup, Title: markup, Detail: markup, Stack: markup, Stderr: "\x1b[31m\x00\xff" + markup,
		}},
	})
	if err != nil || folder.Write(status) != nil {
		t.Fatal(err)
	}
	return out
}

func TestMarkupStaysTextInChromium(t *testing.T) {
	chromium := realtool.Need(t, "chromium", "chromium-browser", "google-chrome")
	page, err := HTML(hostileCampaign(t), nil)
	path := filepath.Join(t.TempDir(), "report.html")
	if err != nil || os.WriteFile(path, page, 0o600) != nil {
		t.Fatal(err)
	}
	profile, _ := os.MkdirTemp("", "chromium") //nolint:usetesting // Its helpers may still write as the test ends.
	defer os.RemoveAll(profile)
	// The sandbox does not work for root, and the page is this test's own.
	output, err := exec.CommandContext(t.Context(), chromium, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+profile, "--dump-dom", "file://"+path).Output()
	if err != nil {
		t.Fatal(err)
	}
	dom := string(output)
	if strings.Contains(dom, "<blink") || strings.Contains(dom, "<script") {
		t.Errorf("markup became elements:\n%s", dom)
	}
	for _, want := range []string{`&lt;blink id="x"&gt;&amp;amp;&lt;script&gt;`, "&lt;/<mark>pre</mark>&gt;", `<polyline points="0.0,240.0 800.0,`} {
		if !strings.Contains(dom, want) {
			t.Errorf("the page lacks %s:\n%s", want, dom)
		}
	}
}

func TestReportsForCIParse(t *testing.T) {
	findings, err := triage.CampaignFindings(hostileCampaign(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	checks := append(Checks(findings), Check{Path: "a b", Outcome: executor.Protocol, Title: "\x00", Known: true}, Check{Path: "c", Outcome: executor.OK})

	var junit struct {
		Suite junitSuite `xml:"testsuite"`
	}
	data, _ := JUnit(checks)
	if err := xml.Unmarshal(data, &junit); err != nil || junit.Suite.Tests != 3 || junit.Suite.Skipped != 1 || junit.Suite.Cases[0].Failure.Message != markup {
		t.Errorf("JUnit gives %s (%v)", data, err)
	}
	var sarif struct {
		Runs []struct {
			Results []struct{ Level, BaselineState string }
		}
	}
	data, _ = SARIF(checks)
	if err := json.Unmarshal(data, &sarif); err != nil || len(sarif.Runs[0].Results) != 2 || !strings.Contains(string(data), `"a%20b"`) ||
		sarif.Runs[0].Results[0].Level != "error" || sarif.Runs[0].Results[1].BaselineState != "unchanged" {
		t.Errorf("SARIF gives %s (%v)", data, err)
	}
}
