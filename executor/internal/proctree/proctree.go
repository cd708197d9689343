// Package proctree finds the real server among the processes of a wrapper.
package proctree

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// From returns a process and its descendants, parents first. Without procfs it
// knows of no descendants.
func From(root int) []int {
	tree := []int{root}
	for i := 0; i < len(tree); i++ {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", tree[i])) // The pattern is valid.
		for _, list := range lists {
			text, _ := os.ReadFile(list) // The thread may have ended.
			for field := range strings.FieldsSeq(string(text)) {
				if pid, err := strconv.Atoi(field); err == nil {
					tree = append(tree, pid)
				}
			}
		}
	}
	return tree
}
