package preset

// The presets in this file follow their servers' documentation and source, and
// have not been run. All three servers analyse a change before the next request.

// sorbet serves both the bare program and the gem's srb script.
func sorbet(command ...string) Preset {
	return Preset{
		Command:   append(command, "--lsp"),
		Languages: []string{"ruby"},
		// sorbet/config can name a formatter to run, and srb evaluates the Gemfile to find gems' types.
		Flags:      []string{"--no-config", "--dir=.", "--typed=true", "--disable-watchman", "--enable-all-beta-lsp-features"},
		DropFlags:  []string{"cache-dir", "debug-log-file", "web-trace-file", "statsd-host"},
		Env:        map[string]string{"SRB_SKIP_GEM_RBIS": "1"},
		Barrier:    "textDocument/documentSymbol",
		Extensions: map[string]string{"sorbet/showSymbol": "TextDocumentPositionParams"},
	}
}

func verible() Preset {
	return Preset{
		Command:   []string{"verible-verilog-ls"},
		Languages: []string{"systemverilog", "verilog"},
		Flags:     []string{"--lsp_enable_hover", "--ruleset=all"},
		Barrier:   "textDocument/diagnostic",
	}
}

func solc() Preset {
	return Preset{
		Command:    []string{"solc", "--lsp"},
		Lookalikes: []string{"solc-select"},
		Languages:  []string{"solidity"},
		Options:    `{"file-load-strategy": "directly-opened-and-on-import"}`,
		Settings:   `{"file-load-strategy": "directly-opened-and-on-import"}`,
	}
}
