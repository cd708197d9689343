package preset

func lua() Preset {
	return Preset{
		Command:   []string{"lua-language-server"},
		Languages: []string{"lua"},
		// It would write logs and definitions beside its program. It expands ~ itself.
		// Only with --preview does it diagnose on request, rather than after a delay.
		Flags:        []string{"--logpath=~/log", "--metapath=~/meta", "--loglevel=error", "--preview=true"},
		DropFlags:    []string{"logpath", "metapath"},
		Capabilities: `{"workspace": {"configuration": true}}`,
		Settings: `{"Lua": {
			"diagnostics": {"workspaceDelay": -1, "workspaceEvent": "None"},
			"workspace": {"checkThirdParty": false},
			"telemetry": {"enable": false},
			"window": {"progressBar": false, "statusBar": false},
			"hint": {"enable": true, "setType": true}, "codeLens": {"enable": true}
		}}`,
		// Without this option it asks before it runs a plugin, and nobody says yes.
		UnsafeKeys: []string{"trustByClient"},
		Commands:   []string{"lua.autoRequire", "lua.jsonToLua", "lua.removeSpace", "lua.solve"},
		Skipped:    map[string]string{"workspace/diagnostic": "it streams results, and never replies"},
		Barrier:    "textDocument/diagnostic",
		Pace:       FirstChange,
		Variants: []Variant{
			{Settings: `{"Lua": {"runtime": {"version": "LuaJIT", "unicodeName": true, "nonstandardSymbol": ["//", "/**/", "+=", "!=", "continue"]}}}`},
			{Settings: `{"Lua": {"diagnostics": {"groupFileStatus": {"await": "Any", "codestyle": "Any", "strict": "Any", "strong": "Any"}},
				"type": {"inferParamType": true, "checkTableShape": true}, "semantic": {"keyword": true},
				"completion": {"callSnippet": "Both", "displayContext": 3}}}`},
		},
	}
}
