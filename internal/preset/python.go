package preset

func pyright() Preset {
	return Preset{
		Command:   []string{"pyright-langserver", "--stdio"},
		Aliases:   []string{"pyright", "pyright/langserver.index.js"},
		Languages: []string{"python"},
		DropFlags: []string{"clientProcessId", "cancellationReceive"},
		// It checks a file on request only for such a client, and otherwise after a delay.
		Capabilities: `{"textDocument": {"diagnostic": {"dynamicRegistration": true}}, "workspace": {"configuration": true}}`,
		Options:      `{"disablePullDiagnostics": false}`,
		Settings:     `{"python": {"analysis": {"diagnosticMode": "openFilesOnly", "logLevel": "Error"}}}`,
		UnsafeKeys:   []string{"pythonPath"},
		Commands:     []string{"pyright.organizeimports"},
		Skipped:      map[string]string{"workspace/diagnostic": "it streams results, and never replies"},
		Barrier:      "textDocument/diagnostic",
		Variants: []Variant{
			{Settings: `{"python": {"analysis": {"typeCheckingMode": "strict"}}}`},
			{Files: map[string]string{"pyrightconfig.json": `{"typeCheckingMode": "strict", "pythonVersion": "3.14", "enableExperimentalFeatures": true, "deprecateTypingAliases": true}` + "\n"}},
			{Files: map[string]string{"pyrightconfig.json": `{"pythonVersion": "3.8", "pythonPlatform": "Windows", "analyzeUnannotatedFunctions": false}` + "\n"}},
		},
	}
}

func pylsp() Preset {
	return Preset{
		Command:   []string{"pylsp"},
		Aliases:   []string{"python-lsp-server", "pylsp/__main__.py"},
		Languages: []string{"python"},
		DropFlags: []string{"log-file", "log-config"},
		// These three linters load code that the project's configuration names.
		Settings: `{"pylsp": {"plugins": {
			"flake8": {"enabled": false}, "pylint": {"enabled": false}, "pylsp_mypy": {"enabled": false},
			"rope_autoimport": {"enabled": false}
		}}}`,
		PushSettings: true,
		UnsafeKeys:   []string{"executable", "environment", "env_vars", "modules", "auto_import_modules", "extensionModules", "ropeFolder"},
		UnsafeFiles:  []string{".ropeproject"},
		Barrier:      "textDocument/documentSymbol",
		Variants: []Variant{
			{Settings: `{"pylsp": {"plugins": {"jedi_completion": {"fuzzy": true, "include_params": true, "include_class_objects": true,
				"include_function_objects": true}, "jedi_symbols": {"all_scopes": false}, "jedi_definition": {"follow_imports": false}}}}`},
			{Settings: `{"pylsp": {"plugins": {"rope_completion": {"enabled": true}, "pydocstyle": {"enabled": true}, "mccabe": {"threshold": 1}}}}`},
		},
	}
}

func ruff() Preset {
	return Preset{
		Command:    []string{"ruff", "server"},
		Lookalikes: []string{"ruff-lsp"},
		Languages:  []string{"python"},
		// Otherwise it lints twice: once to publish, and once for the barrier.
		Capabilities: `{"textDocument": {"diagnostic": {}}}`,
		Options:      `{"settings": {"logLevel": "error"}}`,
		UnsafeKeys:   []string{"backend", "logFile"},
		Commands:     []string{"ruff.applyAutofix", "ruff.applyFormat", "ruff.applyOrganizeImports"},
		Barrier:      "textDocument/diagnostic",
		Skipped: map[string]string{
			"notebookDocument/didOpen":  "it would turn a text document into a notebook for good",
			"notebookDocument/didClose": "it would close the text document of that name",
		},
		Variants: []Variant{
			{Files: map[string]string{"ruff.toml": "[lint]\nselect = [\"ALL\"]\n"}},
			{Files: map[string]string{"ruff.toml": "preview = true\nunsafe-fixes = true\ntarget-version = \"py313\"\n[lint]\nselect = [\"ALL\"]\n"}},
			{Files: map[string]string{"ruff.toml": "line-length = 40\ntarget-version = \"py38\"\n[format]\nquote-style = \"single\"\nindent-style = \"tab\"\ndocstring-code-format = true\nskip-magic-trailing-comma = true\n"}},
		},
	}
}
