package fuzzcore

import (
	"path/filepath"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

func TestCampaignsGainCoverageOnRealServers(t *testing.T) {
	for language, server := range map[string]string{
		"c": "ccls", "python": "ruff", "toml": "taplo", "lua": "lua-language-server",
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			status, _ := mustRun(t, Options{
				Language: language, Out: filepath.Join(t.TempDir(), "out"), Seed: 1, Cases: generatedSeeds + 8, MinimizeShare: new(0.0),
				Server: executor.Options{Command: []string{realtool.Need(t, server)}, NoOracles: []executor.Outcome{executor.Desync}},
			})
			if c := status.Coverage; c.Seeds == 0 || c.Total <= c.Seeds {
				t.Errorf("%s reached %+v", server, c)
			}
		})
	}
}
