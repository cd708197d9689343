package blocks

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

func assemble(t *testing.T, text string) []byte {
	t.Helper()
	code, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func TestSweep(t *testing.T) {
	for _, test := range []struct {
		name, code string
		want       []uint32
	}{
		{"both ways of a branch", "85ff 7402 ffc0 c3", []uint32{0, 4, 6}},
		{"a loop", "31c0 ffc0 75fc c3", []uint32{0, 2, 6}},
		{"endbr64", "f30f1efa 7401 c3 c3", []uint32{0, 6, 7}},
		{"a call ends no block", "e800010000 c3", []uint32{0}},
		{"a switch case after padding", "ffe0 0f1f00 31c0 c3 cccc", []uint32{0, 5}},
		{"the program's own int3", "7402 cc c3 c3", []uint32{0, 3, 4}},
		{"vzeroupper", "c5f877 e8c3c30000 7401 c3 c3", []uint32{0, 10, 11}},
		{"data", "7401 c3 c3 0606", []uint32{0}},
		{"a jump into an instruction", "7401 f0ff00 c3", []uint32{0}},
		{"a cut instruction", "7401 c3 e800", []uint32{0}},
		{"a call to housekeeping", "7601 c3 e8f8000000 ebf6", []uint32{0, 2}},
	} {
		s := sweeper{noise: map[uint64]bool{0x100: true}}
		if got := s.appendBlocks(nil, assemble(t, test.code), 0); !slices.Equal(got, test.want) {
			t.Errorf("%s: blocks at %v, want %v", test.name, got, test.want)
		}
	}
}

func TestVectorLengths(t *testing.T) {
	for name, text := range map[string]string{
		"vzeroall":                       "c5fc77",
		"shlx eax, edi, esi":             "c4e249f7c7",
		"rorx rax, rdi, 3":               "c4e3fbf0c703",
		"vpshufd xmm0, [rsp+8], 1":       "c5f97044240801",
		"vmovdqu ymm0, [rip+0]":          "c5fe6f0500000000",
		"vmovups xmm0, fs:[16]":          "64c5f810042510000000",
		"vpternlogd zmm0, zmm1, [rax+4]": "62f3754825800400000096",
	} {
		code := assemble(t, text)
		if inst, ok := decode(append(code, 0xc3, 0xc3)); !ok || inst.Len != len(code) {
			t.Errorf("%s: length %d (%t), want %d", name, inst.Len, ok, len(code))
		}
	}
}

func TestSweepOfRandomBytesStaysInside(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var s sweeper
	for range 200_000 {
		code := make([]byte, 1+random.IntN(16))
		for i := range code {
			code[i] = byte(random.Uint32())
		}
		if got := s.appendBlocks(nil, code, 0); len(got) > 0 && int(slices.Max(got)) >= len(code) {
			t.Fatalf("%x: blocks at %v", code, got)
		}
	}
}

func openProgram(t *testing.T, name string) *image.File {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("needs x86-64 ELF programs")
	}
	f, err := image.Open(realtool.Need(t, name))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func TestBlocksAreInstructionsToObjdump(t *testing.T) {
	f := openProgram(t, "objdump")
	listing, err := exec.Command(f.Path, "-d", "--no-show-raw-insn", f.Path).Output()
	if err != nil {
		t.Fatal(err)
	}
	instructions := map[uint32]bool{}
	for lines := bufio.NewScanner(bytes.NewReader(listing)); lines.Scan(); {
		text, _, _ := strings.Cut(strings.TrimSpace(lines.Text()), ":\t")
		if address, err := strconv.ParseUint(text, 16, 32); err == nil {
			instructions[uint32(address)] = true
		}
	}
	blocks, err := Scan(f)
	if err != nil || len(blocks) < len(instructions)/10 {
		t.Fatalf("%d blocks in %d instructions: %v", len(blocks), len(instructions), err)
	}
	for _, address := range blocks {
		if !instructions[address] {
			t.Fatalf("the block at %#x is not an instruction", address)
		}
	}
}

func TestCache(t *testing.T) {
	f, dir := openProgram(t, "cat"), filepath.Join(t.TempDir(), "new")
	load := func() []uint32 {
		blocks, err := Load(f, "id", dir, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		return blocks
	}
	scanned, planted := load(), []uint32{0, 7, 1 << 31}
	files, _ := filepath.Glob(dir + "/*")
	if len(files) != 1 {
		t.Fatalf("the cache holds %q", files)
	}
	for _, test := range []struct {
		data []byte
		want []uint32
	}{{marshal(planted), planted}, {marshal(planted)[1:], scanned}, {nil, scanned}} {
		if err := os.WriteFile(files[0], test.data, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := load(); !slices.Equal(got, test.want) {
			t.Errorf("with %x cached: %d blocks, want %d", test.data, len(got), len(test.want))
		}
	}
}
