package blocks

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// Load is Scan behind a cache in dir, which is keyed by the file's build id.
// An empty, damaged or unwritable dir costs only time.
func Load(f *image.File, buildID, dir string, log *slog.Logger) ([]uint32, error) {
	if dir == "" {
		return Scan(f)
	}
	path := filepath.Join(dir, fmt.Sprintf("%s.v%d.blocks", buildID, Version))
	if data, err := os.ReadFile(path); err == nil {
		if blocks, ok := unmarshal(data); ok {
			return blocks, nil
		}
	}
	log.Info("finding the basic blocks of " + filepath.Base(f.Path) + ", once for this build")
	blocks, err := Scan(f)
	if err != nil {
		return nil, err
	}
	if err := save(path, marshal(blocks)); err != nil {
		log.Warn("cannot cache the basic blocks, so the next run scans again", "error", err)
	}
	return blocks, nil
}

// marshal writes the distances between blocks, and then a checksum.
func marshal(blocks []uint32) []byte {
	var data []byte
	var previous uint32
	for _, address := range blocks {
		data, previous = binary.AppendUvarint(data, uint64(address-previous)), address
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func unmarshal(data []byte) (blocks []uint32, ok bool) {
	end := len(data) - crc32.Size
	if end <= 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, false
	}
	blocks = make([]uint32, 0, end) // Nearly every distance takes one byte.
	var address uint32
	for data = data[:end]; len(data) > 0; {
		distance, n := binary.Uvarint(data)
		if n <= 0 {
			return nil, false
		}
		address += uint32(distance)
		blocks, data = append(blocks, address), data[n:]
	}
	return blocks, true
}

func save(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
