package preset

const goplsOptions = `{
	"diagnosticsDelay": "0s", "diagnosticsTrigger": "Edit", "analysisProgressReporting": false, "vulncheck": "Off",
	"semanticTokens": true,
	"hints": {"assignVariableTypes": true, "compositeLiteralFields": true, "compositeLiteralTypes": true,
		"constantValues": true, "functionTypeParameters": true, "parameterNames": true, "rangeVariableTypes": true}
}`

func presets() []Preset {
	return []Preset{
		{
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
				{Files: map[string]string{".clangd": "If:\n  PathExclude: .*\\.c\nCompileFlags:\n  Add: [-std=c++2b, -fms-extensions, -fblocks]\n---\nIf:\n  PathMatch: .*\\.c\nCompileFlags:\n  Add: [-std=gnu2x, -fms-extensions, -fblocks]\n"}},
				{Files: map[string]string{".clang-format": "BasedOnStyle: Google\nColumnLimit: 50\nInsertBraces: true\nQualifierAlignment: Right\nAlignArrayOfStructures: Left\nAlignConsecutiveAssignments: Consecutive\nAlignConsecutiveDeclarations: Consecutive\nSeparateDefinitionBlocks: Always\n"}},
			},
		},
		{
			Command:          []string{"gopls"},
			Languages:        []string{"go", "gomod", "go.mod", "gowork", "go.work", "gosum", "go.sum", "gotmpl"},
			DropFlags:        []string{"logfile", "remote", "debug", "listen", "port"},
			Home:             map[string]string{".config/go/telemetry/mode": "off"},
			Options:          goplsOptions,
			Settings:         `{"gopls": ` + goplsOptions + `}`,
			Barrier:          "textDocument/foldingRange",
			AwaitDiagnostics: true,
			Commands: []string{
				"gopls.add_import", "gopls.add_test", "gopls.apply_fix", "gopls.change_signature",
				"gopls.extract_to_new_file", "gopls.list_imports", "gopls.list_known_packages",
				"gopls.modify_tags", "gopls.package_symbols", "gopls.packages",
			},
			Variants: []Variant{
				{Settings: `{"gopls": {"staticcheck": true}}`},
				{Settings: `{"gopls": {"gofumpt": true, "usePlaceholders": true, "matcher": "CaseInsensitive", "symbolMatcher": "Fuzzy", "symbolStyle": "Full", "hoverKind": "SynopsisDocumentation"}}`},
				{Settings: `{"gopls": {"analyses": {"shadow": true}, "codelenses": {"test": true}, "completeFunctionCalls": false, "symbolScope": "workspace", "linksInHover": false, "local": "example"}}`},
			},
		},
	}
}
