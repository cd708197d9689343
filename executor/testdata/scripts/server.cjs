// A hover calls the function that the open text names.
let text = "";
let input = "";

const tick = (n) => n + 1;
function fold() { for (let n = 0; ; n = tick(n) % 9); }
function rank() { for (let n = 0; ; n = tick(n) % 7); }
function descend() { return tick(ascend()); }
function ascend() { return tick(descend()); }
function lookup() { return text.missing.name; }

function handle({ id, method, params }) {
  if (method === "textDocument/didOpen") text = params.textDocument.text;
  if (method === "textDocument/didChange") text = params.contentChanges[0].text;
  if (method === "textDocument/hover") ({ fold, rank, descend, lookup })[text]();
  if (id === undefined) return;
  const result = method === "initialize" ? { capabilities: { textDocumentSync: 1, hoverProvider: true } } : null;
  const body = JSON.stringify({ jsonrpc: "2.0", id, result });
  process.stdout.write(`Content-Length: ${body.length}\r\n\r\n${body}`);
}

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
