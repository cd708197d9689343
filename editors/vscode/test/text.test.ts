import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Cli, NotInstalled, type Relay } from '../src/cli';
import { candidates } from '../src/discover';
import { byteColumn, characterAt, summarize, withoutLinks } from '../src/text';

test('columns convert between bytes and UTF-16', () => {
  const line = 'aé😀z';
  for (const [character, column] of [[0, 1], [1, 2], [2, 4], [4, 8], [5, 9]] as const) {
    assert.equal(byteColumn(line, character), column);
    assert.equal(characterAt(line, column), character);
  }
  assert.equal(characterAt(line, 6), 2);
  assert.equal(characterAt(line, 99), 5);
});

test('text in a notification is no link', () => {
  assert.equal(withoutLinks('[a](command:b)'), '[a] (command:b)');
});

test('the status bar believes the relays', () => {
  const relay = (state: Relay['state']): Relay => ({ server: 'gopls', state, marks: 0, reason: state === 'off' ? 'opted out' : '' });
  assert.equal(summarize({ paused: false, relays: [relay('recording')] }, false).text, '$(record) Recording gopls');
  assert.match(summarize({ paused: true, relays: [] }, true).text, /paused/);
  assert.deepEqual(summarize({ paused: false, relays: [relay('off')] }, true), { text: '$(circle-slash) Not recording', tooltip: 'gopls: off (opted out)' });
});

test('settings that look like a server come first', () => {
  const properties = { 'x.cachePath': { type: 'string' }, 'x.usePath': { type: 'boolean' }, 'x.server.path': { type: ['string', 'null'] } };
  const commands = [{ command: 'x.restartTests' }, { command: 'x.restartServer' }];
  const found = candidates([null, { name: 'bare' }, { name: 'x', contributes: { commands, configuration: [{ properties }] } }]);
  assert.deepEqual(found.map((c) => [c.setting, c.restart]), [['x.server.path', 'x.restartServer'], ['x.cachePath', 'x.restartServer']]);
});

test('lspproxy.path must be a program, and is never relative to a workspace', () => {
  for (const value of ['/absent/lspproxy', 'absent-lspproxy', '../../../../../../../../../../bin/sh', '/bin']) {
    assert.throws(() => new Cli(() => value).program(), (error) => error instanceof NotInstalled && error.message.includes(value));
  }
});
