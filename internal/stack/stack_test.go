package stack

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var update = flag.Bool("update", false, "rewrite the expected titles and signatures in testdata")

// A sample is a real log. Its file starts with the expected title and signature
// and a blank line. A name with "hang" in it is read as one, and names that
// differ only after a dot are the same fault.
type sample struct{ name, want, log string }

func samples(tb testing.TB) (all []sample) {
	paths, _ := filepath.Glob("testdata/*.txt")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		want, log, _ := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n\n")
		all = append(all, sample{strings.TrimSuffix(filepath.Base(path), ".txt"), want, log})
	}
	if len(all) == 0 {
		tb.Fatal("testdata has no logs")
	}
	return all
}

func named(t *testing.T, name string) sample {
	all := samples(t)
	return all[slices.IndexFunc(all, func(s sample) bool { return s.name == name })]
}

func (s sample) parse() (Report, bool) {
	if strings.Contains(s.name, "hang") {
		return new(Reader).ParseHang(s.log, "")
	}
	if strings.HasPrefix(s.name, "recovered") {
		return new(Reader).Parse(s.log, "")
	}
	return new(Reader).ParseDeath(s.log, "", Sample{})
}

func (s sample) describe() string {
	r, ok := s.parse()
	if !ok {
		return "NO REPORT"
	}
	return fmt.Sprintf("TITLE: %s\nSIGNATURE: %s", r.Title, r.Signature)
}

func TestRealLogs(t *testing.T) {
	for _, s := range samples(t) {
		got := s.describe()
		if *update {
			if err := os.WriteFile("testdata/"+s.name+".txt", []byte(got+"\n\n"+s.log), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if got != s.want {
			t.Errorf("%s:\n%s\nwant\n%s", s.name, got, s.want)
		}
	}
}

func TestOneSignatureForEachFault(t *testing.T) {
	signatures, faults := map[string]string{}, map[string]string{}
	for _, s := range samples(t) {
		r, ok := s.parse()
		if !ok {
			continue
		}
		fault, _, _ := strings.Cut(s.name, ".")
		if other, seen := signatures[fault]; seen && other != r.Signature {
			t.Errorf("%s is both %q and %q", fault, other, r.Signature)
		}
		if other, seen := faults[r.Signature]; seen && other != fault {
			t.Errorf("%s and %s are both %q", fault, other, r.Signature)
		}
		signatures[fault], faults[r.Signature] = r.Signature, fault
	}
}

func TestNoiseChangesNothing(t *testing.T) {
	const chatter = "I[04:45:12.855] Indexed c17 standard library\n"
	survived := named(t, "python-library").log + strings.Repeat("working\n", nearby)
	for name, disturb := range map[string]func(string) string{
		"CRLF":              func(log string) string { return strings.ReplaceAll(log, "\n", "\r\n") },
		"lines between":     func(log string) string { return strings.ReplaceAll(log, "\n", "\n"+chatter) },
		"lines inside":      func(log string) string { return strings.ReplaceAll(log, " 0x0000", " "+chatter+"0x0000") },
		"colour":            func(log string) string { return strings.ReplaceAll(log, "\n", "\x1b[0m\n\x1b[1;31m") },
		"an earlier report": func(log string) string { return survived + log },
	} {
		for _, s := range samples(t) {
			if name == "an earlier report" && (s.want == "NO REPORT" || s.name == "go-log-fatal" || strings.HasPrefix(s.name, "recovered")) {
				continue // nothing here outranks a stack
			}
			if s.log = disturb(s.log); s.describe() != s.want {
				t.Errorf("%s with %s:\n%s\nwant\n%s", s.name, name, s.describe(), s.want)
			}
		}
	}
}

func TestOverflowEndsAnywhere(t *testing.T) {
	s := named(t, "go-overflow")
	head, stack, _ := strings.Cut(s.log, "[running]:\n")
	lines := strings.SplitAfter(stack, "\n")
	for frames := range 8 {
		if s.log = head + "[running]:\n" + strings.Join(lines[2*frames:], ""); s.describe() != s.want {
			t.Errorf("without %d frames: %s", frames, s.describe())
		}
	}
}

func TestHashTellsCallersApart(t *testing.T) {
	s := named(t, "gopls-implementation")
	first, _ := s.parse()
	s.log = strings.ReplaceAll(s.log, "golang.implFuncs", "golang.otherCaller")
	second, _ := s.parse()
	if first.Signature != second.Signature || first.Hash == second.Hash {
		t.Errorf("got %s %s and %s %s", first.Signature, first.Hash, second.Signature, second.Hash)
	}
}

func TestStack(t *testing.T) {
	r, _ := named(t, "clangd-open").parse()
	want := "#0 clang::Decl::getASTContext() const (libclang-cpp.so.19.1+0xef2f41)\n#1 (clangd-19+0x3ec529)\n"
	if got := r.Stack(); !strings.HasPrefix(got, want) || !strings.Contains(got, "#10 start_thread ./nptl/pthread_create.c:442\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestAnOldExceptionIsNoHang(t *testing.T) {
	if r, ok := new(Reader).ParseHang(named(t, "python-library").log, ""); ok {
		t.Errorf("got %q", r.Title)
	}
}

func TestHangsAreNamedPastThePlumbing(t *testing.T) {
	for name, want := range map[string]string{
		"gopls-implementation":  "hang in server.(*server).Implementation",
		"clangd-hover":          "hang in clang::clangd::ClangdServer::findHover",
		"clangd-format":         "hang in clang::format::reformat",
		"clangd-inlay.noreturn": "hang in clangd+0x3958ff",
	} {
		trace, _ := new(Reader).read(named(t, name).log, "", nil)
		if got := trace.hang().Signature; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestPlainName(t *testing.T) {
	for name, want := range map[string]string{
		"(anonymous namespace)::Printer::Visit(clang::Stmt*) (.constprop.0)":    "Printer::Visit",
		"void* llvm::thread::Proxy<std::tuple<a::b(int)::'lambda0'()> >(void*)": "llvm::thread::Proxy",
		"a::find(int) const::'lambda'(b<c>)::operator()(b<c>) const":            "a::find",
		"a::find(int)::{lambda(int)#1}::operator()(int) const [clone .cold]":    "a::find",
		"a::Id::operator<(a::Id const&) const":                                  "a::Id::operator<",
		"a::Ptr<int>::operator->() const":                                       "a::Ptr::operator->",
		"a::name[abi:cxx11]()":                                                  "a::name",
		"operator new(unsigned long)":                                           "operatornew",
		"<hir[e28293b1]::Db<T> as core::fmt::Debug>::fmt::h70483325f25734a1":    "hir::Db::fmt",
		"ide::hover::<fn() -> u8>::{{closure}}":                                 "ide::hover",
	} {
		if got := plainName(name); got != want {
			t.Errorf("plainName(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestHugeLog(t *testing.T) {
	s := named(t, "gopls-implementation")
	s.log = strings.Repeat("x\n", 3*maxLines) + strings.Repeat("y", maxBytes/2) + "\n" + s.log
	if got := s.describe(); got != s.want {
		t.Errorf("got %s", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.log[:min(len(s.log), 2000)], "1000-7fffffffffff r-xp 00000000 fe:00 7 /nonexistent/server\n")
	}
	f.Add("ERROR: AddressSanitizer: ", "")
	f.Fuzz(func(t *testing.T, log, maps string) {
		// No path that the fuzzer makes up is opened.
		maps = strings.ReplaceAll(strings.ReplaceAll(maps, "..", ""), " /", " /nonexistent/")
		var reader Reader
		for _, parse := range []func(string, string) (Report, bool){reader.Parse, reader.ParseHang} {
			r, ok := parse(log, maps)
			if text := r.Title + r.Signature; ok && (r.Title == "" || r.Signature == "" || !utf8.ValidString(text) || strings.Contains(text, "\n")) {
				t.Errorf("got %+v", r)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	logs := map[string]string{}
	for _, s := range samples(b) {
		if s.name == "gopls-implementation" || s.name == "clangd-open" {
			logs[s.name] = s.log
		}
	}
	for name, line := range map[string]string{"frames": " #1 0x1 f<(g)> (m+0x1)\n", "panics": "panic: x\n", "node": "    at f (a:1:1)\n"} {
		logs["flood of "+name] = strings.Repeat(line, 2*maxBytes/len(line))
	}
	for name, log := range logs {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				new(Reader).Parse(log, "")
			}
		})
	}
}
