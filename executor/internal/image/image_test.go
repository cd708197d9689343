package image

import (
	"encoding/hex"
	"slices"
	"testing"
)

func TestParseMapping(t *testing.T) {
	for line, want := range map[string]Mapping{
		"1000-3000 r-xp 00002000 fe:00 7      /a b/c\\012d\n": {0x1000, 0x3000, "r-xp", 0x2000, "/a b/c\nd"},
		"7f00-8f00 rw-p 00000000 00:00 0 \n":                  {0x7f00, 0x8f00, "rw-p", 0, ""},
	} {
		if got, ok := ParseMapping(line); !ok || got != want {
			t.Errorf("ParseMapping(%q) = %+v, %t", line, got, ok)
		}
	}
}

// frames is a "zPLR" common entry, and a function of 0x20 bytes that starts
// 0x100 before its own address field.
const frames = "18000000" + "00000000" + "01" + "7a504c5200" + "017810" + "07" + "9b00000000" + "1b" + "1b" + "000000" +
	"10000000" + "20000000" + "00ffffff" + "20000000" + "00000000"

func TestFrameRanges(t *testing.T) {
	data, _ := hex.DecodeString(frames)
	if got, want := frameRanges(data, 0x1000), []Range{{0xf24, 0xf44}}; !slices.Equal(got, want) {
		t.Errorf("ranges = %x, want %x", got, want)
	}
	for i := range data {
		if got := frameRanges(data[:i], 0x1000); len(got) != 0 {
			t.Errorf("the first %d bytes give %x", i, got)
		}
		for b := range 256 {
			damaged := slices.Clone(data)
			damaged[i] = byte(b)
			if got := frameRanges(damaged, 0x1000); len(got) > 1 {
				t.Errorf("%x gives %x", damaged, got)
			}
		}
	}
}
