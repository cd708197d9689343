package redact

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/recorder"
)

// TestNoKeyOfASecretLeaves writes a secret in every order, with errors, and in every way
// of reporting it. Its characters occur nowhere else, so one that is left is a leak.
func TestNoKeyOfASecretLeaves(t *testing.T) {
	const alphabet = "BFGHJKQWXYZж語🔑"
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SampledFrom([]rune(alphabet))
		secret := rapid.SliceOfN(keys, 4, 20).Draw(t, "secret")
		const head, tail = "package a // é😀\n\nvar /* 😀 */ ", "\"\n\nfunc b() {}\n"
		// The name that makes it a secret may come last.
		name, late := "password", rapid.Bool().Draw(t, "named late")
		if late {
			name = ""
		}
		lead := head + name + ` = "`
		e := newEditor("a.go", lead+tail, rapid.SampledFrom([]text.Encoding{text.UTF8, text.UTF16, text.UTF32}).Draw(t, "encoding"))
		e.style, e.echo = syncStyle(rapid.IntRange(0, 2).Draw(t, "style")), true
		var written []rune
		offset := func(i int) int { return len(lead) + len(string(written[:i])) }
		for len(secret) > 0 {
			i, n := len(written), 1
			if rapid.IntRange(0, 3).Draw(t, "moves") == 0 {
				i, n = rapid.IntRange(0, i).Draw(t, "place"), rapid.IntRange(1, len(secret)).Draw(t, "pasted")
			}
			if rapid.IntRange(0, 4).Draw(t, "errs") == 0 {
				wrong := string(keys.Draw(t, "wrong"))
				e.replace(offset(i), offset(i), wrong)
				e.replace(offset(i), offset(i)+len(wrong), "")
			}
			e.replace(offset(i), offset(i), string(secret[:n]))
			written, secret = slices.Insert(written, i, secret[:n]...), secret[n:]
		}
		if late {
			e.typeAt(head, "password")
		}
		if rapid.Bool().Draw(t, "deleted") {
			e.typeAt(string(written), strings.Repeat("\b", len(written)))
		}
		if rapid.Bool().Draw(t, "ends") {
			e.quit()
		}

		redacted := e.redacted()
		before, after := states(e.events), states(redacted)
		for i := range before {
			if strings.ContainsAny(after[i], alphabet) {
				t.Fatalf("state %d is %q", i, after[i])
			}
			for _, enc := range []text.Encoding{text.UTF8, text.UTF16, text.UTF32} {
				if enc.Len(after[i]) != enc.Len(before[i]) || !strings.HasPrefix(after[i], head) || !strings.HasSuffix(after[i], tail) {
					t.Fatalf("%q became %q", before[i], after[i])
				}
			}
		}
		if all := everything(redacted); strings.ContainsAny(all, alphabet) {
			i := strings.IndexAny(all, alphabet)
			t.Fatalf("it is echoed in %q", all[max(0, i-80):i+20])
		}
	})
}

func TestTyping(t *testing.T) {
	token := fake("gh"+"p_", 36)
	hidden := strings.Repeat("x", len(token))
	tests := map[string]struct {
		act        func(e *editor)
		gone, last string
	}{
		"a bare token": {func(e *editor) { e.typeAt("f(", token); e.quit() }, token[:3], "f(" + hidden + ")\n"},
		"half of it, deleted, and then whole": {func(e *editor) {
			e.typeAt("f(", token[:7]+strings.Repeat("\b", 7)+token)
			e.quit()
		}, token[4:7], "f(" + hidden + ")\n"},
		"its end elsewhere": {func(e *editor) {
			e.typeAt("\n", token[20:]+" ")
			e.typeAt("f(", token)
			e.quit()
		}, token[20:23], "f(" + hidden + ")\n" + hidden[20:] + " "},
		"not yet a token": {func(e *editor) { e.typeAt("f(", token[:6]) }, token[:3], "f(xxxxxx)\n"},
		"not yet a URL":   {func(e *editor) { e.typeAt("f(", `"db://app:swordf`) }, "swo", `f("` + hidden[:15] + ")\n"},
		"a URL given up": {func(e *editor) {
			e.typeAt("f(", `"db://app:Zw0rdf`+strings.Repeat("\b", 16))
			e.quit()
		}, "Z", "f()\n"},
		"a finished line":    {func(e *editor) { e.typeAt("\n", "g(total);") }, "xx", "f()\ng(total);"},
		"through a name":     {func(e *editor) { e.typeAt("f(", "zeldas"); e.quit() }, "xxs", "f(zeldas)\n"},
		"a name":             {func(e *editor) { e.typeAt("\n", "// zelda was here"); e.quit() }, "zel", "f()\n// xxxxx was here"},
		"through a variable": {func(e *editor) { e.typeAt("\n", `apples; pwd="apples4me"`); e.quit() }, "s4m", "f()\napples; pwd=\"xxxxxxxxx\""},
		"after a gap": {func(e *editor) {
			e.events = append(e.events, recorder.Event{Kind: recorder.Gap, From: recorder.Client})
			e.typeAt("f(", "swordfish")
			e.quit()
		}, "swo", "f(xxxxxxxxx)\n"},
		"in a document that is not open": {func(e *editor) {
			e.uri = "file:///w/other.c"
			e.typeAt("f(", "Z")
			e.quit()
		}, `\"Z\"`, "f()\n"},
		"in a notebook": {func(e *editor) {
			e.notify("notebookDocument/didChange", object{"change": object{"cells": object{"textContent": []object{{"changes": []object{{"text": "Z"}}}}}}})
		}, `"Z"`, "f()\n"},
	}
	for name, test := range tests {
		for style := range byText + 1 {
			if style != byRange && (name == "after a gap" || name == "in a document that is not open") {
				continue // Whole lines are masked whole, and a whole text can be checked.
			}
			e := newEditor("a.c", "f()\n", text.UTF16)
			e.style, e.echo = style, true
			test.act(e)
			_, events, _ := Session(recorder.Header{}, e.events, Options{Names: []string{"zelda"}})
			if all := everything(events); strings.Contains(all, test.gone) {
				i := strings.Index(all, test.gone)
				t.Errorf("%s, style %d: %q is left in %q", name, style, test.gone, all[max(0, i-80):i+len(test.gone)])
			}
			if got := lastState(events); got != test.last {
				t.Errorf("%s, style %d: the text is %q, want %q", name, style, got, test.last)
			}
		}
	}
}

func TestRefineKeepsUnchangedLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.SampledFrom([]string{"a\n", "b\n", "cé\n", "d", "\n", "e\r\n"}))
		old, s := strings.Join(lines.Draw(t, "old"), ""), strings.Join(lines.Draw(t, "new"), "")
		got := "<" + old
		for _, e := range refine(old, s, 1) {
			got = e.Apply(got)
		}
		if got != "<"+s {
			t.Fatalf("got %q", got)
		}
	})
	if hunks := refine("a\nsecret\nb\n", "A\nsecret\nB\n", 0); len(hunks) != 2 {
		t.Errorf("got %v", hunks)
	}
}
