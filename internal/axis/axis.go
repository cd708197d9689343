// Package axis chooses the ticks of a plot.
package axis

import "github.com/lspproxy/lspproxy/internal/dashboard"

// A Tick is a round value, and how to write it.
type Tick struct {
	Value float64
	Label string
}

// Counts returns ticks from 0 to most, or just past it.
func Counts(most int) (ticks []Tick) {
	step := roundStep(most)
	for n := 0; n < max(most, 1)+step; n += step {
		ticks = append(ticks, Tick{float64(n), dashboard.Grouped(n)})
	}
	return ticks
}

// Times returns ticks from 0 to at most so many seconds.
func Times(end float64) (ticks []Tick) {
	unit := 1
	for end/float64(unit) > 150 && unit < 3600 {
		unit *= 60
	}
	for n := 0; n <= int(end); n += unit * roundStep(int(end)/unit) {
		ticks = append(ticks, Tick{float64(n), dashboard.Clock(float64(n))})
	}
	return ticks
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that cuts total into at
// most six parts.
func roundStep(total int) int {
	for power := 1; ; power *= 10 {
		for _, m := range []int{1, 2, 5} {
			if total/6 < m*power {
				return m * power
			}
		}
	}
}
