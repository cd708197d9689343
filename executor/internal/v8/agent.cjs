// Node loads this before the main script of every process and worker thread of a
// server. Each byte from the socket beside this file asks for one line of JSON:
// what has run since the last line. report.go describes that line.
'use strict';

const { writeSync } = require('node:fs');
const { connect } = require('node:net');
const { fileURLToPath } = require('node:url');

/** @typedef {import('node:inspector').Profiler.ScriptCoverage} ScriptCoverage */
/** @typedef {{name: string, start: number, end: number}} Declared */
/** @typedef {{path: string, declared: Declared[], ran: number[]}} ScriptReport */
/** @typedef {{fd: number, setBlocking(on: boolean): void}} Handle */

/**
 * The functions that lspproxy has been told of, by script id.
 * @type {Map<string, Set<number>>}
 */
const told = new Map();

/**
 * @param {ScriptCoverage} script
 * @returns {ScriptReport[]} nothing for Node's own code, and code without a file
 */
function describe({ scriptId, url, functions }) {
  const path = url.startsWith('file:///') ? fileURLToPath(url) : url;
  if (!path.startsWith('/')) return [];
  const known = told.get(scriptId) ?? new Set();
  told.set(scriptId, known);
  /** @type {ScriptReport} */
  const report = { path, declared: [], ran: [] };
  for (const { functionName, ranges } of functions) {
    const { startOffset: start, endOffset: end, count } = ranges[0];
    const key = start * 2 ** 26 + end;
    if (!known.has(key)) {
      known.add(key);
      report.declared.push({ name: functionName, start, end });
    }
    if (count === 0 && ranges.length === 1) continue;
    report.ran.push(ranges.length);
    for (const range of ranges) report.ran.push(range.startOffset, range.endOffset, range.count > 0 ? 1 : 0);
  }
  return [report];
}

function start() {
  // This throws in a Node that was built without the inspector.
  const session = new (require('node:inspector').Session)();
  session.connect();
  // Without counts, V8 reports a function once only, and it could not be confirmed.
  session.post('Profiler.enable');
  session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });

  const socket = connect(`${__dirname}/socket`).on('error', () => {}).unref();
  // Only a blocking write gets out of a process that is exiting.
  const handle = /** @type {{_handle: Handle}} */ (/** @type {unknown} */ (socket))._handle;
  handle.setBlocking(true);

  // A session in the same thread answers before post returns.
  const send = () => session.post('Profiler.takePreciseCoverage', (error, taken) => {
    try {
      const line = Buffer.from(`${JSON.stringify(error ? [] : taken.result.flatMap(describe))}\n`);
      for (let at = 0; at < line.length && !socket.destroyed; ) at += writeSync(handle.fd, line, at);
    } catch {
      socket.destroy();
    }
  });
  socket.on('data', send);
  process.on('exit', send);
}

try {
  start();
} catch {
  // The server runs on without coverage, which lspproxy notices by the silence.
}
