package redact

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/recorder"
)

func masked(s string, m mode, opts Options) string {
	x := newRedactor(opts)
	x.learn(piece{text: s, mode: m, machine: m != code})
	return x.redact(piece{text: s, mode: m})
}

// In these, «» enclose all that is to be masked.
func TestRules(t *testing.T) {
	pem := func(edge string) string { return "-----«" + edge + " RSA PRIVATE" + " KEY»-----" }
	tests := map[mode][]string{
		code: {
			`t := "«` + fake("gh"+"p_", 36) + `»"`, `«` + fake("gh"+"p_", 6) + `»`, `"a\n«` + fake("github"+"_pat_", 60) + `»"`,
			`«` + "AK" + "IA" + strings.ToUpper(fake("", 16)) + `»`, `«` + "AK" + "IA" + "IOSFODNN7EXAMPLE»", `«` + fake("xo"+"xb-12-", 24) + `».`,
			`«` + fake("s"+"k-", 48) + `»`, `«` + fake("ey"+"J", 20) + "." + fake("ey"+"J", 30) + "." + fake("", 40) + `»`,
			"**«" + fake("gh"+`p\_`, 36) + "»**",
			`const char *password = "«hunter two»";`, `char db_passwd[] = "«s3\"cr»";`, `#define API_KEY "«abcdef»"`,
			`var clientSecret string = "«mot de passé 🔑»"`, `password: str = '«swordfish»'`, `{"accessToken": "«plainword»"}`,
			`os.Setenv("DB_PASSWORD", "«swordfish»")`, `u.setPassword("«swordfish»")`, `if password == "«swordfish»" {`,
			`let secret = String::from("«swordfish»");`, `password = "«half typ»`, "password =\n    \"«swordfish»\"",
			`token := "«a1b2c3d4e5»"`, `key := "«` + fake("", 32) + `»"`, `s := "{\"password\":\"«swordfish»\"}"`,
			`"postgres://app:«p@ss-w0rd»@db/x"`, `"redis://:«swordfish»@cache"`, `"https://h/x?api_key=«abc123»&page=2"`,
			`"Server=db;Password=«swordfish»;Pooling=true"`, `"app:«swordfish»@tcp(db)/x"`, `"Authorization: Basic «dXNlcjpwYXNz»"`,
			`// password: «hunter2»`, `// Ask «jo.doe+x@corp.example».`, `"a\n«jo@corp.example»"`, `"«jo%40corp.example»"`,
			"key = `" + pem("BEGIN") + "\n«" + fake("", 64) + "»\n«" + fake("+/", 62) + "»\n«abc=»\n" + pem("END") + "`",
			`"` + pem("BEGIN") + `\n" +` + "\n\t\"«" + fake("", 64) + `»\n" +` + "\n\t\"" + pem("END") + `"`,
			"s = \"" + pem("BEGIN") + `\n«` + fake("", 30) + "»\"\nreturn s",
			`"/home/«jo»/src"`, `-I/home/«jo»/inc`, `file:///Users/«jo.doe»/a`, `"C:\\Users\\«tom»\\a"`, `C:\Users\«Jo Doe»\a`,
			`file:///c%3A/Users/«Jo%20Doe»/a`, `file:///home/«jos%C3%A9»/a`, `%2Fhome%2F«jo»%2Fa`, `"\/home\/«jos\u00e9»\/a"`, `"/«root»/a"`,
			`pw = "«Mtqgf27!»"`, `passwordForDB := "«Mtqgf27!»"`, `API_KEYS = ["«first»", '«second»']`, `password = ("«swordfish»")`,
			`local password = [[«swordfish»]]`, `r.SetBasicAuth(name, "«swordfish»")`, `get(u, auth=("jo", "«swordfish»"))`,
			`password = os.getenv("PW") or "«swordfish»"`, `apiKey = process.env.K ?? "«swordfish»"`, `secret = os.environ.get("S", "«swordfish»")`,
			`"CREATE USER jo IDENTIFIED BY '«swordfish»'"`, `"jdbc:oracle:thin:jo/«swordfish»@db"`, `"postgres://app:«Mtqgf27!»"`,
			`k = "«` + fake("123456:", 35) + `»"`, `k = "«` + fake("new_", 40) + `=»"`, `«` + "SU" + "A" + strings.ToUpper(fake("", 55)) + `»`,
			`"https://h/x?X-Amz-Signature=«0123456789abcdef0123»"`, `// «jo@bücher.de»`, `"/nfs/site/home/«jo»/a"`,

			// Ordinary code.
			`"sha512-` + fake("", 60) + `"`, `"ConvertInt32x4ToFloat64x2Lanes"`, `"_ZNSt3__112basicIcNS_11charIcEEE4initEPKcm"`, `"moveSliceNoCapNoScan"`, `"http://host:port"`,
			`"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"`, `passwordLabel = "Password:"`, `tokens = ["if", "identifier"]`,
			`secret = [[1, 2], [3, 4]]`, "password string\nvalue: int", `"docker://alpine:latest"`,
			`password := readPassword(prompt)`, `connect(password=args.password, token=tok)`, `func f(password string, token uint256)`,
			`token = "identifier"`, `case key == "ArrowDown":`, `fmt.Print("Enter password: ", name, "\n")`, `getpass("Password: ")`,
			`password = ""`, `password = "${DB_PASSWORD}"`, `secret = "/run/secrets/db"`, `[]string{"password", "username"}`,
			`y = a@b.transpose()`, `"icon@2x.png"`, `golang.org/x/tools@v0.1.0/go`, `git@github.com:a/b`, `"http://localhost:8080/a@b"`,
			`import "example.com/app/home/view"`, `get("/users/list")`, `</root>`, `n/root`, `npm_config_registry hf_hub_download task-list`,
			`const a, b = "-----BEGIN PRIVATE` + ` KEY-----", "-----END PRIVATE` + ` KEY-----"`, `h1:` + fake("", 43) + `=`,
			`password = getpass("Password: ")`, `secret = os.getenv("APP_SECRET")`, `h["Authorization"] = "Basic %s" % a`, `secret: bytes32`, `TOKEN=other`, `render_pass = "shadow"`,
		},
		prose: {
			`--api-key=«abcdef»`, `--token «a1b2c3d4»`, `--token=«plainword»`, `-DPASSWORD=«swordfish»`, "password: «swordfish»\nport: 1",
			`export GITHUB_TOKEN=«plainword»`, `<password>«swordfish»</password>`, `curl -s -u jo:«swordfish» h`, `«jo@corp.internal»`,
			"password: |\n  «swordfish»\nport: 1", "- name: DB_PASSWORD\n  value: «swordfish»", "password: «correct horse battery»\nport: 1",
			"login jo\n  password «Mtqgf27!»", `ENV DB_PASSWORD «Mtqgf27!»`, `PASSWORD=«ab1(cdef»`, `sshpass -p «swordfish» ssh h`,
			`the password is «Mtqgf27!»`, `the password is wrong`, `PASSWORD LEVEL=3`, `-I/tmp/` + fake("", 24), `--key=«Mtqgf27!»`, `--key=name`, `client-data: «` + fake("", 40) + `»`,
			`-std=c++17 -DN=1`, `bad password: try again`,
		},
		logged: {
			"View\n\tenv={«GOOS:linux GOFLAGS:[a] GOPRIVATE:corp/*\n Explicit:»}\n\tenv_overlay=[]\n", "go env for a\nGOFLAGS=«-mod=mod -x»\nhttps_proxy=«p:1»\n",
			`run [LANG=«C.UTF-8» EDITOR=«vim» x`, `{"EDITOR": "«/bin/ed»"}`, "USER=«zelda»\nbuilt by «Zelda» in /srv/«zelda»-ws",
			"env:\n  lower: «a b»\n  LANG: «C»\n  THING: «c»\nDone.", "THING = «a»\r\nPATH = «/bin»\r\n", "{\n  SHELL: «'/bin/sh',»\n  THING: «'a'»\n}",
			`[("THING", «"a"»), ("LANG", «"C"»)]`, `map[LANG:«C» THING:«a»]`, "\x1b[3mpassword\x1b[0m\x1b[2m=\x1b[0m«swordfish»", "Path: /a\nSize: 1",
			"Linux «zeldabox» 6.1.0 #1", "uid=1000(«zelda») gid=1", "«zelda»@«hyrule»:~/a$ make", "up host=«hyrule» port=1",
			"/home/«go»/a.go: go vet, user=«go»", `clang -DNDEBUG=1 a.c`,
		},
	}
	marks := regexp.MustCompile(`(?s)«(.*?)»`)
	for m, texts := range tests {
		for _, marked := range texts {
			plain := marks.ReplaceAllString(marked, "$1")
			want := marks.ReplaceAllStringFunc(marked, func(s string) string { return maskOf(strings.Trim(s, "«»")) })
			if got := masked(plain, m, Options{}); got != want {
				t.Errorf("%q\n got %q\nwant %q", plain, got, want)
			}
		}
	}
}

func TestArgumentsAndSettings(t *testing.T) {
	e := newEditor("a.c", "", text.UTF16)
	e.notify("workspace/didChangeConfiguration", object{"settings": object{
		"tokens": object{"example.com": "Z1Z2Z3Z4"}, "credentials": object{"prod": "ZZZZ"}, "password": "-ZZZ", "apiKeys": []string{"ZZZ"},
		"env": object{"GH_PAT": "Z1Z1Z1Z1", "CORP": "Z2Z2Z2Z2", "GOOS": "plan9", "GOTOOLCHAIN": "go1.22.10"}, "semanticTokens": object{"mode": "partial"},
	}})
	header, events, _ := Session(recorder.Header{Command: []string{"srv", "--token", "Zebra", "--auth", "--stdio"}}, e.events, Options{})
	if got := strings.Join(header.Command, " "); got != "srv --token xxxxx --auth --stdio" {
		t.Errorf("the command is %q", got)
	}
	if got := string(events[len(events)-1].Message); strings.Contains(got, "Z") || !strings.Contains(got, "go1.22.10") || !strings.Contains(got, "partial") {
		t.Errorf("the settings are %s", got)
	}
}

func TestMaskKeepsLengthsAndEscapes(t *testing.T) {
	if got, want := maskOf("a é\n語😀%C3%A9%20\\u00e9\\ud83d\\ude00\\\"\xff"), "x ø\n某𠀀%C3%B8%20\\u00f8\\ud840\\udc00xxx"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNamesThatAreWordsStayInCode(t *testing.T) {
	opts := Options{Names: []string{"go", "root", "max", "zelda", "build-07.corp.example"}, Homes: []string{"/srv/people/go"}}
	got := masked(`go walk(root, max) // Zelda on build-07, /srv/people/go/a, /srv/people/gopher`, code, opts)
	if want := `go walk(root, max) // xxxxx on xxxxxxxx, /srv/people/xx/a, /srv/people/gopher`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOwnPatterns(t *testing.T) {
	patterns, err := Compile([]string{`(ACME|CORP)-\d+`, `^ticket (?P<secret>\w+)$`})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := masked("ACME-12\nticket abc\n", code, Options{Patterns: patterns}), "xxxxxxx\nticket xxx\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, bad := range []string{"(", "a*"} {
		if _, err := Compile([]string{"a", bad}); err == nil || !strings.Contains(err.Error(), "pattern 2") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

func FuzzMasksKeepLength(f *testing.F) {
	f.Add("password = \"a\\\n/home/%C3\\u00 a@b.com -----BEGIN PRIVATE KEY")
	f.Add("--token \\")
	f.Add("a: 1\nPATH: \x1b[0mb\npasswords = [\"abc\", 'd\nsecret: |\n e a@b:~ x://a:b1cd")
	f.Fuzz(func(t *testing.T, s string) {
		for m := range logged + 1 {
			if got := masked(s, m, Options{}); len(got) != len(s) {
				t.Errorf("%q became %q", s, got)
			}
		}
	})
}
