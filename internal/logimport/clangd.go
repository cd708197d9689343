package logimport

import (
	"regexp"
	"strings"

	"github.com/lspproxy/lspproxy/recorder"
)

var (
	clangdStart  = regexp.MustCompile(`[DVIE]\[(\d\d:\d\d:\d\d\.\d{3})\] ?`)
	clangdBanner = regexp.MustCompile(`^(?:[\w()-]+ ){0,3}clangd version \d`)
)

func (p *parser) readClangd(line string) {
	m := clangdStart.FindStringSubmatch(head(line))
	p.stamp(m[1])
	said := line[len(m[0]):]
	arrow, rest, _ := strings.Cut(said, " ")
	if from, ok := map[string]recorder.Kind{"<<<": recorder.Client, ">>>": recorder.Server}[arrow]; ok {
		p.gather(rest, false, func(body []byte) { p.sayMessage(from, body, entry{}) })
		return
	}
	if clangdBanner.MatchString(head(said)) {
		p.sayText(bannerEntry, line)
		return
	}
	p.sayText(textEntry, line)
	if arrow == "<--" {
		p.say(entry{kind: bodilessEntry, text: rest, message: message{from: recorder.Client}})
	}
}
