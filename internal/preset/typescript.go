package preset

// typescriptHints is the same for both languages.
const typescriptHints = `{
	"inlayHints": {"includeInlayParameterNameHints": "all", "includeInlayFunctionParameterTypeHints": true,
		"includeInlayVariableTypeHints": true, "includeInlayPropertyDeclarationTypeHints": true,
		"includeInlayFunctionLikeReturnTypeHints": true, "includeInlayEnumMemberValueHints": true},
	"implementationsCodeLens": {"enabled": true}, "referencesCodeLens": {"enabled": true}
}`

func typescript() Preset {
	return Preset{
		Command:   []string{"typescript-language-server", "--stdio"},
		Aliases:   []string{"typescript-language-server/lib/cli.mjs"},
		Languages: []string{"typescript", "javascript", "typescriptreact", "javascriptreact"},
		// A second tsserver would answer from syntax alone while the first one loads.
		Options:      `{"disableAutomaticTypingAcquisition": true, "tsserver": {"useSyntaxServer": "never", "logVerbosity": "off"}}`,
		Settings:     `{"typescript": ` + typescriptHints + `, "javascript": ` + typescriptHints + `}`,
		PushSettings: true,
		UnsafeKeys:   []string{"path", "fallbackPath", "plugins", "npmLocation"},
		// It prefers the workspace's own compiler.
		UnsafeFiles: []string{"node_modules/typescript", ".vscode/pnpify", ".yarn/sdks"},
		Commands: []string{
			"_typescript.applyRefactoring", "_typescript.applyRenameFile", "_typescript.applyWorkspaceEdit",
			"_typescript.goToSourceDefinition", "_typescript.organizeImports",
		},
		// Its own type check starts after a fixed delay, so the barrier asks tsserver for one.
		Barrier:       "workspace/executeCommand",
		BarrierParams: `{"command": "typescript.tsserverRequest", "arguments": ["semanticDiagnosticsSync", {"file": "` + Document + `"}]}`,
		Variants: []Variant{
			{Settings: `{"completions": {"completeFunctionCalls": true}, "typescript": {"format": {"semicolons": "remove"}}}`},
			{Files: map[string]string{"tsconfig.json": `{"compilerOptions": {"target": "esnext", "lib": ["esnext"], "module": "nodenext", "strict": true, "checkJs": true,
	"declaration": true, "isolatedModules": true, "noUnusedLocals": true, "noUncheckedIndexedAccess": true, "exactOptionalPropertyTypes": true}}` + "\n"}},
			{Files: map[string]string{"tsconfig.json": `{"compilerOptions": {"target": "es5", "lib": ["es5"], "checkJs": true, "experimentalDecorators": true}}` + "\n"}},
		},
	}
}
