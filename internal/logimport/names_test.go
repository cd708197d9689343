package logimport

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/recorder"
)

const neovimLine = "[DEBUG][2026-01-02 03:04:05] log.lua:1\t"

func neovimSends(table string) string { return neovimLine + `"rpc.send"` + "\t{" + table + "}\n" }

func neovimAsks(server string, id int, file string) string {
	return fmt.Sprintf("%s\"LSP[%s]\"\t\"client.request\"\t1\n", neovimLine, server) +
		neovimSends(fmt.Sprintf(`id = %d, method = "textDocument/hover", params = {textDocument = {uri = "file:///w/%s"}}`, id, file))
}

func neovimChanges(file string) string {
	return neovimSends(fmt.Sprintf(`method = "textDocument/didChange", params = {contentChanges = {{text = "x"}}, `+
		`textDocument = {uri = "file:///w/%s", version = 1}}`, file))
}

func TestServersStayApartWhereNeovimsLogHasLostTheirStart(t *testing.T) {
	for what, log := range map[string]string{
		"numbers that follow on": neovimAsks("gopls", 2, "b.go") + neovimAsks("clangd", 3, "a.c") + neovimAsks("gopls", 3, "b.go") +
			neovimChanges("a.c") + neovimChanges("b.go"),
		"a cut after the name": neovimSends(`id = 4, method = "textDocument/hover", params = {textDocument = {uri = "file:///w/b.go"}}`) +
			neovimAsks("clangd", 5, "a.c") + neovimAsks("gopls", 5, "b.go"),
		"changes first": neovimChanges("b.go") + neovimChanges("a.c") + neovimAsks("clangd", 7, "a.c") + neovimAsks("gopls", 8, "b.go"),
		"a request after exit": neovimAsks("gopls", 9, "b.go") + neovimSends(`method = "exit"`) + neovimAsks("clangd", 9, "a.c") +
			neovimAsks("gopls", 10, "b.go"),
	} {
		t.Run(what, func(t *testing.T) {
			for _, s := range importText(t, log, 2) {
				foreign := map[string]string{"gopls": "a.c", "clangd": "b.go"}[s.Server]
				for _, e := range eventsOf(t, s.Path, recorder.Client) {
					if strings.Contains(string(e.Message), foreign) {
						t.Errorf("%q got %s", s.Server, e.Message)
					}
				}
			}
		})
	}
}
