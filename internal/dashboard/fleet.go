package dashboard

import (
	"fmt"
	"io"
	"time"

	"github.com/lspproxy/lspproxy/internal/hub"
)

// maxWorkers keeps a nightly fleet of fresh machines from burying the findings.
const maxWorkers = 20

// Fleet writes a hub's builds and workers, with tabs between columns.
func Fleet(w io.Writer, f *hub.Fleet) {
	if len(f.Workers) == 0 {
		fmt.Fprintln(w, "No worker has joined yet: start one with lspproxy fuzz --hub")
		return
	}
	fmt.Fprintln(w, "SERVER\tBUILD\tRUNNING\tCASES\tCORPUS\tCOVERAGE")
	for _, b := range f.Builds {
		fmt.Fprintf(w, "%s\t%s\t%d of %d\t%s\t%s\t%s by %s\n", b.Server, BuildName(b.ID), b.Running, b.Workers, Grouped(b.Cases), Grouped(b.Corpus), Grouped(b.Coverage), b.Mode)
	}
	fmt.Fprintln(w, "\nWORKER\tHOST\tSERVER\tBUILD\tSTATE\tLAST SEEN\tCASES\tCOVERAGE")
	for _, k := range f.Workers[:min(len(f.Workers), maxWorkers)] {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", k.ID, k.Host, k.Server, BuildName(k.Build), k.State(),
			k.Seen.Local().Format(time.DateTime), Grouped(k.Cases), Grouped(k.Coverage))
	}
	if more := len(f.Workers) - maxWorkers; more > 0 {
		fmt.Fprintf(w, "and %d seen earlier, which lspproxy report lists\n", more)
	}
}

// BuildName is enough of a build's id to tell it from the others.
func BuildName(id string) string {
	if id == "" {
		return "-"
	}
	return fmt.Sprintf("%.12s", id)
}

// recordings writes what each editor's recordings have added.
func recordings(w io.Writer, list []hub.Recording) {
	for _, r := range list {
		fmt.Fprintf(w, "  %s from %s with %s, in %s of %s\n", Grouped(r.Coverage), Printable(r.Editor), Printable(r.Server), Grouped(r.Useful), Counted(r.Episodes, "episode"))
	}
}
