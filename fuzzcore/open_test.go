package fuzzcore

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAResumedCampaignKeepsASessionThatHasBeenCompressed(t *testing.T) {
	session := filepath.Join(t.TempDir(), "a.jsonl")
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(`{"format":"lspproxy-session","version":1}` + "\n"))
	_ = w.Close()
	if err := os.WriteFile(session+".gz", packed.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	var c campaign
	c.earlier.Inputs = []string{session, session + "-gone.jsonl"}
	if got := c.inputPaths(); !slices.Equal(got, []string{session}) {
		t.Errorf("got %q", got)
	}
}
