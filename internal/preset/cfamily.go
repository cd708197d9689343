package preset

import (
	"fmt"
	"strings"
)

func clangd() Preset {
	return Preset{
		Command:   []string{"clangd"},
		Languages: []string{"cpp", "c", "objective-c", "objective-cpp", "cuda-cpp", "cuda"},
		Flags:     []string{"--log=error", "--pch-storage=memory"},
		DropFlags: []string{"input-mirror-file"},
		Home: map[string]string{
			".config/clangd/config.yaml": "Index:\n  Background: Skip\n  StandardLibrary: No\n",
		},
		Barrier:  "textDocument/documentLink",
		Commands: []string{"clangd.applyFix", "clangd.applyRename", "clangd.applyTweak"},
		Extensions: map[string]string{
			"textDocument/ast":                "SemanticTokensRangeParams",
			"textDocument/switchSourceHeader": "TextDocumentIdentifier",
			"textDocument/symbolInfo":         "TextDocumentPositionParams",
		},
		Variants: []Variant{
			{Files: map[string]string{".clang-tidy": "Checks: '*'\n"}},
			{Files: map[string]string{".clangd": "CompileFlags:\n  Add: [-Weverything]\nInlayHints:\n  BlockEnd: Yes\n  Designators: Yes\nDiagnostics:\n  MissingIncludes: Strict\n"}},
			compiledWith("gnu2x", "c++2b", "-fblocks", "-fopenmp"),
			compiledWith("gnu2x", "c++20", "--target=x86_64-pc-windows-msvc", "-fdelayed-template-parsing"),
			compiledWith("gnu89", "c++11", "-pedantic"),
			{Files: map[string]string{".clang-format": "BasedOnStyle: Google\nColumnLimit: 50\nInsertBraces: true\nQualifierAlignment: Right\nAlignArrayOfStructures: Left\nAlignConsecutiveAssignments: Consecutive\nAlignConsecutiveDeclarations: Consecutive\nSeparateDefinitionBlocks: Always\n"}},
		},
	}
}

// compiledWith has clangd read C and C++ by some standards, and with more flags.
func compiledWith(c, cpp string, flags ...string) Variant {
	const part = "If:\n  %s: .*\\.c\nCompileFlags:\n  Add: [-std=%s, %s]\n"
	more := strings.Join(flags, ", ")
	return Variant{Files: map[string]string{".clangd": fmt.Sprintf(part+"---\n"+part, "PathMatch", c, more, "PathExclude", cpp, more)}}
}

func ccls() Preset {
	return Preset{
		Command:   []string{"ccls"},
		Languages: []string{"cpp", "c", "objective-c", "objective-cpp", "cuda-cpp", "cuda"},
		Flags:     []string{"-v=-1"},
		DropFlags: []string{"log-file"},
		// It indexes a change only if the file is in the compilation database or below a .ccls.
		// A header also gets the flags for C, so its standard must come later.
		Workspace: map[string]string{".ccls": "clang\n%c -std=gnu2x\n%cpp -std=gnu++20\n%h -xc++-header\n%h -std=gnu++20\n-I.\n-Iinclude\n"},
		// Unless it indexes every change, it answers from the text that was last saved.
		Options: `{
			"cache": {"directory": ""},
			"index": {"onChange": true, "threads": 1, "initialBlacklist": ["."]},
			"diagnostics": {"onChange": 0, "onOpen": 0, "onSave": 0},
			"request": {"timeout": 0}
		}`,
		Section:          "ccls",
		UnsafeKeys:       []string{"compilationDatabaseCommand"},
		Commands:         []string{"ccls.xref"},
		AwaitDiagnostics: true,
		Indexed:          "$ccls/publishSkippedRanges",
		Pace:             EveryChange,
		Extensions: map[string]string{
			"$ccls/call":        "TextDocumentPositionParams",
			"$ccls/fileInfo":    "DocumentSymbolParams",
			"$ccls/inheritance": "TextDocumentPositionParams",
			"$ccls/member":      "TextDocumentPositionParams",
			"$ccls/vars":        "TextDocumentPositionParams",
		},
		Variants: []Variant{
			{Settings: `{"ccls": {"clang": {"extraArgs": ["-Weverything", "-fms-extensions", "-fblocks"]}}}`},
			{Settings: `{"ccls": {"index": {"multiVersion": 1, "comments": 1, "name": {"suppressUnwrittenScope": true}},
				"completion": {"detailedLabel": false, "caseSensitivity": 0}, "highlight": {"lsRanges": true}}}`},
		},
	}
}
