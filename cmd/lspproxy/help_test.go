package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/cserver"
)

// exampleCall matches a call in an example, up to its explanation or the shell's part.
var exampleCall = regexp.MustCompile(`(?m)lspproxy (.*?)(  | [|>&]|\)|$)`)

var exampleWord = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)

func TestEveryCommandHasAHeadingAndExamplesThatParse(t *testing.T) {
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.HasParent() && cmd.Parent() == cmd.Root() && cmd.GroupID == "" {
			t.Errorf("%s is under no heading: add it to groupCommands", cmd.CommandPath())
		}
		shown := false
		for _, call := range exampleCall.FindAllStringSubmatch(cmd.Example, -1) {
			found, args, err := newRootCommand().Find(exampleWord.FindAllString(call[1], -1))
			if err == nil {
				err = found.ParseFlags(args)
			}
			if err != nil || !found.HasParent() && found.ArgsLenAtDash() != 0 {
				t.Errorf("the example %q is no valid command: %v", call[0], err)
			}
			shown = shown || strings.HasPrefix(found.CommandPath(), cmd.CommandPath())
		}
		if !shown || cmd.Short == "" {
			t.Errorf("%s has no example of itself, or no summary", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			if !child.Hidden {
				check(child)
			}
		}
	}
	check(newRootCommand())
}

// The lists live in packages that cmd cannot import, and their errors spell them out.
func TestCompletedValuesAreTheAcceptedOnes(t *testing.T) {
	for flag, values := range flagValues() {
		if newFuzzCommand().Flag(flag) == nil {
			continue
		}
		cmd := exec.CommandContext(t.Context(), "lspproxy", "fuzz", cserver.Seed(), "--out", t.TempDir(), "--cases", "1", "--"+flag, "wrong", "--", "testserver")
		cmd.Env = privateEnv(t)
		out, _ := cmd.CombinedOutput()
		list := regexp.MustCompile(`(?:one of|from) ([-\w, ]+?)(?:, or |$|[^-\w, ])`).FindSubmatch(out)
		if list == nil || !slices.Equal(strings.Fields(strings.ReplaceAll(string(list[1]), ",", "")), values) {
			t.Errorf("--%s completes to %q, but: %s", flag, values, out)
		}
	}
}
