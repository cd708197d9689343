#!/usr/bin/env node
// A server that tries what the fence forbids, and answers "done" or "refused".
'use strict';
const { spawn } = require('node:child_process');
const { createSocket } = require('node:dgram');
const { once } = require('node:events');
const { writeFileSync } = require('node:fs');
const { connect } = require('node:net');
const { createInterface } = require('node:readline');

/** @type {Buffer[]} */
const held = [];

/** @type {Record<string, (argument: string) => unknown>} */
const actions = {
  tcp: (port) => once(connect(Number(port), '127.0.0.1').unref(), 'connect'),
  udp: (port) => new Promise((resolve, reject) => {
    createSocket('udp4').unref().on('error', reject).send('x', Number(port), '127.0.0.1', (error) => (error ? reject(error) : resolve(null)));
  }),
  write: (path) => writeFileSync(path, 'x'),
  fill: () => held.push(Buffer.alloc(300 << 20, 1)),
  // Two children in sessions of their own say on descriptor 3 that they run, and keep that open.
  spawn: () => [
    ['sh', '-c', 'printf x >&3; exec sleep 600'],
    [process.execPath, '-e', 'fs.writeSync(3, "x"); setTimeout(() => {}, 6e5)'],
  ].map(([program, ...args]) => spawn(program, args, { detached: true, stdio: ['ignore', 'ignore', 'ignore', 3] })),
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const [action, ...words] = line.split(' ');
  try {
    await actions[action](words.join(' '));
    console.log('done');
  } catch {
    console.log('refused');
  }
});
