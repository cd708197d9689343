package report

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/internal/writeup"
)

// A Check is one input and its outcome, as a CI system sees it.
type Check = triage.Replayed

// Checks returns a campaign's findings as failed checks.
func Checks(findings []triage.Finding) (checks []Check) {
	for _, f := range findings {
		stack, _ := os.ReadFile(filepath.Join(f.Path, writeup.StackFile)) // Not all have one.
		if f.Fixed {
			f.Outcome = executor.OK
		}
		checks = append(checks, Check{
			Path: f.Path, Outcome: f.Outcome, Phase: f.Phase, Signature: f.Signature, Title: f.Title, Stack: string(stack), Detail: f.Detail, Known: f.Known,
		})
	}
	return checks
}

// Unfinished stands for the checks of a run that did not get to its end.
func Unfinished() []Check {
	return []Check{{Path: "run", Title: "lspproxy did not finish: see its log"}}
}

func isUnfinished(c Check) bool { return c.Outcome == "" }

func explain(c Check) string { return writeup.Visible(strings.TrimSpace(c.Detail + "\n" + c.Stack)) }

type object = map[string]any

// SARIF returns the failed checks in SARIF 2.1.0. Each is located at its case.
func SARIF(checks []Check) ([]byte, error) {
	rules, results := []object{}, []object{}
	for _, c := range checks {
		if c.Outcome == executor.OK || isUnfinished(c) {
			continue
		}
		if !slices.ContainsFunc(rules, func(rule object) bool { return rule["id"] == c.Outcome }) {
			rules = append(rules, object{"id": c.Outcome, "shortDescription": object{"text": meanings[c.Outcome]}})
		}
		result := object{
			"ruleId": c.Outcome, "level": "warning", "baselineState": "new",
			"message":             object{"text": sarifText.Replace(strings.TrimSpace(writeup.Visible(c.Title) + "\n" + explain(c)))},
			"partialFingerprints": object{"lspproxy/v1": c.Signature},
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": artifact(c.Path)}, "region": object{"startLine": 1},
			}}},
		}
		if c.Outcome.Fatal() {
			result["level"] = "error"
		}
		if c.Known {
			result["baselineState"], result["suppressions"] = "unchanged", []object{{"kind": "external"}}
		}
		results = append(results, result)
	}
	finished := !slices.ContainsFunc(checks, isUnfinished)
	run := object{"tool": object{"driver": object{"name": "lspproxy", "rules": rules}}, "invocations": []object{{"executionSuccessful": finished}}}
	if finished {
		run["results"] = results // An empty list would say that all is fixed.
	}
	return json.MarshalIndent(object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{run}}, "", "  ")
}

// sarifText escapes what SARIF would read as a placeholder or a link.
var sarifText = strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`)

var meanings = map[executor.Outcome]string{
	executor.Crash:    "The server crashes",
	executor.Hang:     "The server hangs",
	executor.Memory:   "The server passes the memory limit",
	executor.Panic:    "The server recovers from a panic",
	executor.Protocol: "The server breaks the protocol",
	executor.Desync:   "After edits, the server differs from a fresh one",
}

func artifact(path string) string {
	if outdir.IsFinding(path) {
		path = filepath.Join(path, outdir.CaseFile)
	}
	u := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		u.Scheme, u.Path = "file", "/"+strings.TrimPrefix(u.Path, "/")
	}
	return u.String()
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Skipped *junitProblem `xml:"skipped"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit returns a test for each check. A known failure is a skipped test.
func JUnit(checks []Check) ([]byte, error) {
	suite := junitSuite{Name: "lspproxy"}
	if len(checks) == 0 {
		checks = []Check{{Outcome: executor.OK}} // Some systems take a report without tests for an error.
	}
	for _, c := range checks {
		test := junitCase{Name: cmp.Or(c.Path, "no findings"), Class: "lspproxy"}
		switch {
		case c.Outcome == executor.OK:
		case isUnfinished(c):
			test.Error, suite.Errors = &junitProblem{Message: c.Title}, suite.Errors+1
		case c.Known:
			test.Skipped, suite.Skipped = &junitProblem{Message: "known: " + c.Title}, suite.Skipped+1
		default:
			test.Failure, suite.Failures = &junitProblem{c.Title, string(c.Outcome), explain(c)}, suite.Failures+1
		}
		suite.Cases, suite.Tests = append(suite.Cases, test), suite.Tests+1
	}
	data, err := xml.MarshalIndent(suite, "  ", "  ")
	return fmt.Appendf(nil, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, data), err
}
