#!/usr/bin/env node
// A server that answers each line with a line. The line says what to do: "é😀".
'use strict';
const { execFileSync, fork } = require('node:child_process');
const { once } = require('node:events');
const { readSync } = require('node:fs');
const { createInterface } = require('node:readline');
const { Worker, isMainThread, parentPort } = require('node:worker_threads');

/** @param {number} n */
function alpha(n) { return n + 1; }
/** @param {number} n */
function beta(n) { return n * 3; }
function inChild() { return 40; }
function inWorker() { return 41; }
function inBriefChild() { return 42; }

/** @param {string} digits */
function branches(digits) {
  let sum = 0;
  for (const digit of digits) {
    if (digit === '1') sum += 1;
    else sum += 2;
  }
  return sum;
}

/** @param {string} line */
async function answer(line) {
  switch (line) {
    case 'a': return alpha(1);
    case 'b': return beta(1);
    case 'child': return (await once(fork(__filename, ['child']), 'message'))[0];
    case 'worker': return (await once(new Worker(__filename), 'message'))[0];
    case 'brief': return execFileSync(process.execPath, [__filename, 'brief']);
    case 'block': console.log('blocked'); return readSync(3, Buffer.alloc(1));
    case 'throw': throw new Error('as asked');
    case 'exit': return process.exit(7);
    default: return branches(line);
  }
}

if (!isMainThread) {
  parentPort?.on('message', () => {}).postMessage(inWorker());
} else if (process.argv[2] === 'child') {
  process.on('message', () => {}).send?.(inChild());
} else if (process.argv[2] === 'brief') {
  process.stdout.write(String(inBriefChild()));
} else {
  createInterface({ input: process.stdin }).on('line', async (line) => console.log(String(await answer(line))));
}
