// A hover calls the function that the open text names.
"use strict";

let text = "";
let input = "";

/** @param {number} n */
const tick = (n) => n + 1;
function fold() { for (let n = 0; ; ) n = tick(n) % 9; }
function rank() { for (let n = 0; ; ) n = tick(n) % 7; }
/** @returns {number} */
function descend() { return tick(ascend()); }
function ascend() { return tick(descend()); }
function lookup() { return JSON.parse("{}").missing.name; }

/** @type {Record<string, () => unknown>} */
const faults = { fold, rank, descend, lookup };

/** @param {{id?: number, method: string, params: any}} message */
function handle({ id, method, params }) {
  if (method === "textDocument/didOpen") text = params.textDocument.text;
  if (method === "textDocument/didChange") text = params.contentChanges[0].text;
  if (method === "textDocument/hover") faults[text]();
  if (id === undefined) return;
  const result = method === "initialize" ? { capabilities: { textDocumentSync: 1, hoverProvider: true } } : null;
  const body = JSON.stringify({ jsonrpc: "2.0", id, result });
  process.stdout.write(`Content-Length: ${body.length}\r\n\r\n${body}`);
}

/** @param {string} chunk */
function consume(chunk) {
  input += chunk;
  for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(input)); ) {
    const end = header[0].length + Number(header[1]);
    if (input.length < end) return;
    const body = input.slice(header[0].length, end);
    input = input.slice(end);
    handle(JSON.parse(body));
  }
}

process.stdin.setEncoding("latin1").on("data", consume);
