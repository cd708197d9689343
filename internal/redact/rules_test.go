package redact

import (
	"regexp"
	"strings"
	"testing"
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

			// Ordinary code.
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
			`-std=c++17 -DN=1`, `bad password: try again`,
		},
		logged: {
			"View\n\tenv={«GOOS:linux GOFLAGS:[a] GOPRIVATE:corp/*\n Explicit:»}\n\tenv_overlay=[]\n", "go env for a\nGOFLAGS=«-mod=mod -x»\nhttps_proxy=«p:1»\n",
			`run [LANG=«C.UTF-8» EDITOR=«vim» x`, `{"SHELL": "«/bin/sh»"}`, "USER=«zelda»\nbuilt by «Zelda» in /srv/«zelda»-ws",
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
	f.Fuzz(func(t *testing.T, s string) {
		for m := range logged + 1 {
			if got := masked(s, m, Options{}); len(got) != len(s) {
				t.Errorf("%q became %q", s, got)
			}
		}
	})
}
