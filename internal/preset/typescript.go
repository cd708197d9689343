package preset

import "encoding/json"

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
		Capabilities:  `{"textDocument": {"publishDiagnostics": null}}`,
		ReadBarrier:   tsserverDiagnostics,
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

// tsserverDiagnostics translates tsserver's reply, whose places count from 1.
func tsserverDiagnostics(result []byte) []byte {
	type place struct{ Line, Offset int }
	var response struct {
		Body []struct {
			Start, End place
			Text       string
			Code       int
		}
	}
	if json.Unmarshal(result, &response) != nil || response.Body == nil {
		return nil
	}
	position := func(p place) any { return map[string]int{"line": p.Line - 1, "character": p.Offset - 1} }
	diagnostics := make([]any, len(response.Body))
	for i, d := range response.Body {
		diagnostics[i] = map[string]any{
			"range": map[string]any{"start": position(d.Start), "end": position(d.End)}, "message": d.Text, "code": d.Code,
		}
	}
	data, _ := json.Marshal(diagnostics) // They are strings and numbers.
	return data
}
