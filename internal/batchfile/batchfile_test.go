package batchfile

import "testing"

func TestCommandLine(t *testing.T) {
	got, ok := commandLine(`C:\Program Files\ls.CMD`, []string{"--stdio", `a&"b"`, "%PATH%", `d:\`})
	want := `cmd.exe /d /v:off /s /c ""C:\Program Files\ls.CMD" "--stdio" "a&""b""" ""^%"PATH"^%"" "d:\\""`
	if !ok || got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if _, ok := commandLine(`C:\a.cmd\gopls.exe`, nil); ok {
		t.Error("an .exe was taken for a batch file")
	}
}
