package afl

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

func encode(words ...uint32) (data []byte) {
	for _, w := range words {
		data = binary.LittleEndian.AppendUint32(data, w)
	}
	return data
}

func TestHandshake(t *testing.T) {
	const hello = 0x41464c01
	for name, test := range map[string]struct {
		says, answer []uint32
		shared       bool
		err          string
	}{
		"original AFL":        {says: []uint32{0}},
		"old with dictionary": {says: []uint32{0xd201ffff}},
		"old with shared":     {says: []uint32{0xc301ffff}, answer: []uint32{0x81000001}, shared: true},
		"old with noise":      {says: []uint32{0x8f000001}},
		"old error":           {says: []uint32{0xf800088f}, err: "cannot attach"},
		"new":                 {says: []uint32{hello, 1, 99, hello}, answer: []uint32{0xbeb9b3fe}},
		"new error":           {says: []uint32{0xeffe0001}, err: "map is too large"},
		"later version":       {says: []uint32{hello + 1}, err: "version 2"},
		"later option":        {says: []uint32{hello, 0x11}, err: "unknown options 0x10"},
		"huge map":            {says: []uint32{hello, 1, 1 << 30}, err: "the limit is"},
		"cut short":           {says: []uint32{hello, 0x800, 1 << 31, 7}, err: "EOF"},
		"wrong end":           {says: []uint32{hello, 0, 7}, err: "with 0x7"},
	} {
		var answer bytes.Buffer
		shared, err := handshake(test.says[0], bytes.NewReader(encode(test.says[1:]...)), &answer)
		if test.err != "" {
			if err == nil || !strings.Contains(err.Error(), test.err) {
				t.Errorf("%s: got the error %v, want %q", name, err, test.err)
			}
		} else if err != nil || shared != test.shared || !slices.Equal(answer.Bytes(), encode(test.answer...)) {
			t.Errorf("%s: got %v, %v and the answer %x", name, shared, err, answer.Bytes())
		}
	}
}

func TestBuckets(t *testing.T) {
	starts := []int{1, 2, 3, 4, 8, 16, 32, 128, 256}
	for want := range buckets {
		for count := starts[want]; count < starts[want+1]; count++ {
			if got := bucket(byte(count)); got != uint64(want) {
				t.Errorf("bucket(%d) = %d, want %d", count, got, want)
			}
		}
	}
}
