package v8

import (
	"slices"
	"strings"
	"testing"
)

func TestFindBlocks(t *testing.T) {
	// A ^ stands before each block.
	for _, want := range []string{
		"#!/usr/bin/env node\n^a; b; c",
		"^if (a) ^b; else ^c; ^d; e",
		"^if (a) { ^b; c } else { ^d } ^e; f",
		"^if (a) ^return\n^b",
		"^function f(a) { ^return a ? ^{k: 1} : ^b && ^c || ^d }",
		"^switch (a) { case 1: ^b; break; default: ^c } ^d",
		"^try { ^a } catch (e) { ^b } finally { ^c } ^d",
		"^f(a => ^a?.^b ?? ^c, x.if(y), z)",
		"^for (;;) ^a = {}, b; ^c",
		"^a = 'if (x) ?' + \"\\\" && \" /* ? */ // ||",
		"^a = /['/]?/.test(b) ? ^c / 2 : ^d++ / 3 && ^e",
		"^a = `? ${b ? ^`${c}` : ^d} && ` || ^e",
		"^a) ] } '\\",
	} {
		want = strings.ReplaceAll(want, "^{", "{^")
		text := strings.ReplaceAll(want, "^", "")
		got := text
		for _, at := range slices.Backward(findBlocks([]byte(text))) {
			got = got[:at] + "^" + got[at:]
		}
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestUnits(t *testing.T) {
	if got := string(units([]byte("aé😀\xff;"))); got != "axxxx;" {
		t.Errorf("units = %q", got)
	}
}

func FuzzFindBlocks(f *testing.F) {
	f.Add("if (a) `${b ? /[/]\\")
	f.Fuzz(func(t *testing.T, source string) {
		text := units([]byte(source))
		blocks := findBlocks(text)
		if !slices.IsSorted(blocks) || len(blocks) > 0 && int(blocks[len(blocks)-1]) >= len(text) {
			t.Errorf("blocks %v in %d units", blocks, len(text))
		}
	})
}
