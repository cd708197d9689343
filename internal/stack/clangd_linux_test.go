package stack

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/realtool"
)

// crashClangd opens text in clangd 19 and formats it, and returns what it wrote
// as it died and its memory map.
func crashClangd(t *testing.T, text, env string) (stderr, maps string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var log bytes.Buffer
	cmd := exec.CommandContext(ctx, realtool.Need(t, "clangd-19"), "--background-index=0", "--sync")
	cmd.Dir, cmd.Stderr = t.TempDir(), &log
	cmd.Env = []string{env, "HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir}
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	send := func(format string, args ...any) {
		body := `{"jsonrpc":"2.0",` + fmt.Sprintf(format, args...) + "}"
		fmt.Fprintf(in, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	send(`"id":1,"method":"initialize","params":{"capabilities":{}}`)
	_, _ = bufio.NewReader(out).ReadString('\n') // the reply shows that the libraries are loaded
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", cmd.Process.Pid))
	uri := "file://" + cmd.Dir + "/main.cpp"
	send(`"method":"textDocument/didOpen","params":{"textDocument":{"uri":%q,"languageId":"cpp","version":1,"text":%q}}`, uri, text)
	send(`"id":2,"method":"textDocument/formatting","params":{"textDocument":{"uri":%q},"options":{"tabSize":2,"insertSpaces":true}}`, uri)
	if err := cmd.Wait(); err == nil || ctx.Err() != nil {
		t.Fatalf("clangd did not crash:\n%s", &log)
	}
	return log.String(), string(data)
}

func TestMapsStandInForTheSymbolizer(t *testing.T) {
	symbolizer := realtool.Need(t, "llvm-symbolizer-19", "llvm-symbolizer", "llvm-symbolizer-14")
	var reader Reader
	for function, text := range map[string]string{
		"parseStructuralElement":     "decltype( {\n    {1, 8.0}, {2, 7.5}, {\n",
		"getASTContext from clangd+": "template <typename T>\nusing View =\nstruct Track { int seconds; };\nstatic int f(View<Track> t);\n",
	} {
		t.Run(function, func(t *testing.T) {
			t.Parallel()
			log, _ := crashClangd(t, text, "LLVM_SYMBOLIZER_PATH="+symbolizer)
			want, _ := reader.Parse(log, "")
			log, maps := crashClangd(t, text, "LLVM_DISABLE_SYMBOLIZATION=1")
			// Without the names that the dynamic linker knew, all come from the ELF files.
			lines := strings.Split(log, "\n")
			for i, line := range lines {
				if m := bareFrame.FindStringSubmatch(line); m != nil {
					lines[i] = fmt.Sprintf("%s %s 0x%s", m[1], m[2], m[3])
				}
			}
			got, _ := reader.Parse(strings.Join(lines, "\n"), maps)
			if !strings.Contains(got.Signature, function) || got.Signature != want.Signature || got.Hash != want.Hash {
				t.Errorf("with maps: %s\n%s\nwith a symbolizer: %s\n%s", got.Signature, got.Stack(), want.Signature, want.Stack())
			}
		})
	}
}
