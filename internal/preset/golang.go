package preset

const goplsOptions = `{
	"diagnosticsDelay": "0s", "diagnosticsTrigger": "Edit", "analysisProgressReporting": false, "vulncheck": "Off",
	"semanticTokens": true,
	"hints": {"assignVariableTypes": true, "compositeLiteralFields": true, "compositeLiteralTypes": true,
		"constantValues": true, "functionTypeParameters": true, "parameterNames": true, "rangeVariableTypes": true}
}`

func gopls() Preset {
	return Preset{
		Command:          []string{"gopls"},
		Needs:            "go",
		Languages:        []string{"go", "gomod", "go.mod", "gowork", "go.work", "gosum", "go.sum", "gotmpl"},
		DropFlags:        []string{"logfile", "remote", "debug", "listen", "port"},
		Home:             map[string]string{".config/go/telemetry/mode": "off"},
		Options:          goplsOptions,
		Settings:         `{"gopls": ` + goplsOptions + `}`,
		UnsafeKeys:       []string{"env", "buildFlags"},
		Harmless:         `(GOFLAGS=)?-tags=[\w,.]*|(GOOS|GOARCH|CGO_ENABLED)=\w+`,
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
	}
}
