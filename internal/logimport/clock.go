package logimport

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	datePattern = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
	// VS Code writes the time as the user's locale does: 4:53:20 PM, 16.53.20,
	// 下午4:53:20, 16 h 53 min 20 s.
	timePattern = regexp.MustCompile(`(\d{1,2})\D{1,5}(\d\d)\D{1,5}(\d\d)(?:[.,](\d{3}))?`)
	afternoon   = regexp.MustCompile(`(?i)p\.?[\s\pZ]?m|下午|午後|오후|μ\.μ|م|\bCH\b|ÖS`)
	morning     = regexp.MustCompile(`(?i)a\.?[\s\pZ]?m|上午|午前|오전|π\.μ|ص|\bSA\b|ÖÖ`)
)

// A stamp is a time as far as a log tells it. The zero value is unknown.
type stamp struct {
	day   time.Time // zero if the log has no dates
	clock time.Duration
	known bool
}

func parseStamp(s string) (t stamp) {
	if date := datePattern.FindString(s); date != "" {
		t.day, _ = time.Parse(time.DateOnly, date)
		s = s[len(date):]
	}
	m := timePattern.FindStringSubmatch(strings.Map(westernDigit, s))
	if m == nil {
		return stamp{}
	}
	for i, unit := range []time.Duration{time.Hour, time.Minute, time.Second, time.Millisecond} {
		n, _ := strconv.Atoi(m[i+1])
		t.clock += time.Duration(n) * unit
	}
	if t.clock < 12*time.Hour && afternoon.MatchString(s) {
		t.clock += 12 * time.Hour
	} else if m[1] == "12" && morning.MatchString(s) {
		t.clock -= 12 * time.Hour
	}
	t.known = true
	return t
}

// westernDigit maps the digits of Arabic, Persian, Devanagari and Bengali.
func westernDigit(r rune) rune {
	for _, zero := range []rune{'٠', '۰', '०', '০'} {
		if r >= zero && r <= zero+9 {
			return '0' + r - zero
		}
	}
	return r
}

// A clock turns one run's stamps into the time since its first.
type clock struct {
	first, last stamp
	elapsed     time.Duration
}

func (c *clock) advance(t stamp) time.Duration {
	if !t.known {
		return c.elapsed
	}
	if !c.first.known {
		c.first, c.last = t, t
	}
	step := t.clock - c.last.clock
	if !t.day.IsZero() && !c.last.day.IsZero() {
		step += min(t.day.Sub(c.last.day), 365*24*time.Hour)
	} else {
		// Midnight has passed, or noon in a locale whose word for it is unknown.
		for step < -2*time.Hour {
			step += 12 * time.Hour
		}
	}
	if step >= 0 {
		c.last, c.elapsed = t, c.elapsed+step
	}
	return c.elapsed
}

// started returns the first time as a local one, since logs name no zone. What
// the log does not tell comes from fallback.
func (c *clock) started(fallback time.Time) time.Time {
	if !c.first.known {
		return fallback.UTC().Truncate(time.Second)
	}
	year, month, day := fallback.Date()
	if !c.first.day.IsZero() {
		year, month, day = c.first.day.Date()
	}
	return time.Date(min(max(year, 1), 9998), month, day, 0, 0, 0, 0, time.Local).Add(c.first.clock).UTC()
}
