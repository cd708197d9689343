package preset

const rustAnalyzerSettings = `{"rust-analyzer": {
	"checkOnSave": false,
	"cargo": {"buildScripts": {"enable": false}, "noDeps": true},
	"procMacro": {"enable": false},
	"files": {"watcher": "client"},
	"numThreads": 2,
	"cachePriming": {"enable": true, "numThreads": 1}
}}`

func rustAnalyzer() Preset {
	const position = "TextDocumentPositionParams"
	return Preset{
		Command:   []string{"rust-analyzer"},
		Needs:     "cargo",
		Aliases:   []string{"rust-web-analyzer"},
		Languages: []string{"rust"},
		DropFlags: []string{"log-file"},
		// Without the last capability it watches the disk itself, and sees changes late.
		Capabilities: `{
			"experimental": {"serverStatusNotification": true},
			"textDocument": {"diagnostic": {}},
			"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}
		}`,
		Settings: rustAnalyzerSettings,
		Section:  "rust-analyzer",
		UnsafeKeys: []string{
			"overrideCommand", "discoverConfig", "extraEnv", "extraArgs", "metadataExtraArgs", "configPath", "server", "linkedProjects",
		},
		UnsafeFiles: []string{"rust-analyzer.toml", ".rust-analyzer.toml", "rust-toolchain", "rust-toolchain.toml", ".cargo"},
		Barrier:     "textDocument/diagnostic",
		Status:      "experimental/serverStatus",
		Idle:        "quiescent",
		Extensions: map[string]string{
			"experimental/externalDocs":               position,
			"experimental/joinLines":                  "DocumentRangesFormattingParams",
			"experimental/matchingBrace":              "SelectionRangeParams",
			"experimental/onEnter":                    position,
			"experimental/parentModule":               position,
			"experimental/runnables":                  position,
			"rust-analyzer/expandMacro":               position,
			"rust-analyzer/interpretFunction":         position,
			"rust-analyzer/relatedTests":              position,
			"rust-analyzer/viewHir":                   position,
			"rust-analyzer/viewItemTree":              "DocumentSymbolParams",
			"rust-analyzer/viewMir":                   position,
			"rust-analyzer/viewRecursiveMemoryLayout": position,
			"rust-analyzer/viewSyntaxTree":            "DocumentSymbolParams",
		},
		Variants: []Variant{
			{Settings: `{"rust-analyzer": {
				"diagnostics": {"experimental": {"enable": true}, "styleLints": {"enable": true}},
				"inlayHints": {"bindingModeHints": {"enable": true}, "closureCaptureHints": {"enable": true},
					"closureReturnTypeHints": {"enable": "always"}, "discriminantHints": {"enable": "always"},
					"expressionAdjustmentHints": {"enable": "always"}, "implicitDrops": {"enable": true},
					"lifetimeElisionHints": {"enable": "always"}, "genericParameterHints": {"type": {"enable": true}}}}}`},
			{Settings: `{"rust-analyzer": {
				"completion": {"termSearch": {"enable": true}, "fullFunctionSignatures": {"enable": true}, "privateEditable": {"enable": true}},
				"hover": {"memoryLayout": {"niches": true}, "show": {"traitAssocItems": 5}},
				"imports": {"granularity": {"enforce": true, "group": "one"}},
				"lens": {"references": {"adt": {"enable": true}, "method": {"enable": true}, "trait": {"enable": true}}},
				"workspace": {"symbol": {"search": {"kind": "all_symbols"}}}}}`},
		},
	}
}
