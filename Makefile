PREFIX ?= $(HOME)/.local
# TESTFLAGS goes to go test, as in `make test TESTFLAGS=-race`.
TESTFLAGS ?=
DIST ?= dist
DISTFLAGS ?= -trimpath

# Go leaves the version out in a worktree, or under -buildvcs=false.
VERSION = $(shell test -e .git && { git describe --tags --exact-match --match 'v[0-9]*' || \
	git log -1 --abbrev=12 --date=format:%Y%m%d%H%M%S --format=v0.0.0-%cd-%h; } 2>/dev/null)
DIRTY = $(shell test -e .git && git status --porcelain 2>/dev/null | sed -n '1s/.*/+dirty/p')
STAMP = '-ldflags=-X=github.com/lspproxy/lspproxy/internal/version.stamp=$(VERSION)$(DIRTY)'

GOPLS_VERSION := v0.19.1
GOPLS := .tools/gopls-$(GOPLS_VERSION)/gopls
DEMO := .tools/demo
JS := .tools/js
JS_PACKAGES := typescript@5.9.3 @types/node@20.19.43 eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0
VSCODE := editors/vscode
VSCODE_TOOLS := $(VSCODE)/node_modules/.package-lock.json

.PHONY: build vsix install uninstall dist test lint lint-js lint-vscode cross bench demo clean

build:
	go build $(STAMP) -o bin/lspproxy ./cmd/lspproxy

vsix: $(VSCODE_TOOLS)
	rm -rf $(VSCODE)/out
	mkdir -p bin
	cd $(VSCODE) && npm run --silent build && npm run --silent package -- --out ../../bin/lspproxy.vsix

$(VSCODE_TOOLS): $(VSCODE)/package-lock.json
	cd $(VSCODE) && npm ci --loglevel error

install: build
	packaging/install.sh "$(DESTDIR)$(PREFIX)" bin/lspproxy

uninstall:
	packaging/install.sh "$(DESTDIR)$(PREFIX)"

dist:
	packaging/dist.sh "$(DIST)" $(STAMP) $(DISTFLAGS)

test:
	go test $(TESTFLAGS) ./...

lint: lint-js lint-vscode
	golangci-lint run ./...
	ruff check --no-cache --line-length 120 --target-version py38 --select E,F,W,B,I,UP,SIM,RUF internal
	mypy --strict --cache-dir .tools/mypy internal/writeup/reproduce.py
	actionlint docs/fuzz-workflow.yml
	shellcheck .ci/run packaging/*.sh testdata/sessions/record.sh internal/vocabulary/generate.sh internal/logimport/testdata/record.sh
	luacheck --quiet editors/nvim testdata/nvim internal/logimport/testdata
	lua-language-server --check editors/nvim --checklevel Warning --configpath "$(CURDIR)/.luarc.json" --logpath .tools/luals
	lua-language-server --check testdata/nvim --checklevel Warning --configpath "$(CURDIR)/.luarc.json" --logpath .tools/luals
	lua-language-server --check internal/logimport/testdata --checklevel Warning --configpath "$(CURDIR)/.luarc.json" --logpath .tools/luals

lint-js: $(JS)/installed
	$(JS)/node_modules/.bin/tsc --project tsconfig.json
	$(JS)/node_modules/.bin/eslint --max-warnings 0 executor

lint-vscode: $(VSCODE_TOOLS)
	cd $(VSCODE) && npm run --silent lint

$(JS)/installed: Makefile
	npm install --prefix $(JS) --save-exact --ignore-scripts --no-audit --no-fund --loglevel error $(JS_PACKAGES)
	touch $@

# Without cgo there are no grammars, and everything else must still compile.
cross:
	for system in linux darwin windows; do CGO_ENABLED=0 GOOS=$$system go build ./... || exit 1; done

# One package at a time, or they would measure each other.
bench:
	go test -p 1 -run '^$$' -bench . -timeout 1h ./...

$(GOPLS):
	GOBIN="$(CURDIR)/$(@D)" go install golang.org/x/tools/gopls@$(GOPLS_VERSION)

# Exit status 1 means that there are findings, which is what the demo is for.
demo: build $(GOPLS)
	rm -rf $(DEMO)
	bin/lspproxy fuzz testdata/sessions/gopls --out $(DEMO) --until-crash --time 5m -- $(GOPLS) || test $$? = 1

clean:
	rm -rf bin dist .tools $(VSCODE)/out $(VSCODE)/node_modules
