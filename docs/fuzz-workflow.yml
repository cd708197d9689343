# Fuzzes a server written in Go each night, and fails only for new findings.
# It expects recordings in testdata/sessions, and accepted findings in testdata/findings.
name: Fuzz
on:
  schedule:
    - cron: "0 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
  security-events: write
jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - run: go install github.com/lspproxy/lspproxy/cmd/lspproxy@latest
      - run: go build -cover -covermode=count -coverpkg=./... -o bin/myserver .
      # The campaign goes on from the night before.
      - uses: actions/cache/restore@v4
        with:
          path: lspproxy-out/corpus
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      - id: fuzz
        run: >
          lspproxy fuzz testdata/sessions --time 30m --jobs 2
          --known testdata/findings --sarif fuzz.sarif --junit fuzz.xml -- bin/myserver
          || { status=$?; echo "status=$status" >> "$GITHUB_OUTPUT"; exit "$status"; }
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: lspproxy-out/corpus
          key: corpus-${{ github.run_id }}
      # Status 1 means new findings, and 2 that the campaign could not run.
      - if: success() || steps.fuzz.outputs.status == '1'
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: fuzz.sarif
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: findings
          path: lspproxy-out/findings
