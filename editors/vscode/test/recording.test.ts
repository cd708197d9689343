import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { test } from 'node:test';

import { Machine, type Settings } from './fake';

const [clangd, go, rust] = ['clangd.path', 'go.alternateTools', 'rust-analyzer.server.path'];

const roundTrips: [setting: string, before: Settings, server: string][] = [
  [clangd, {}, 'bin/clangd'],
  [clangd, { [clangd]: 'clangd' }, 'bin/clangd'],
  [clangd, { [clangd]: '' }, 'bin/clangd'],
  [clangd, { [clangd]: 'clangd-19' }, 'bin/clangd-19'],
  [clangd, { [clangd]: '${userHome}/bin/clangd-19' }, 'bin/clangd-19'],
  [clangd, { [clangd]: '${env:UNSET}${config:tools}/clangd-19', tools: '/..$HOME/bin' }, 'bin/clangd-19'],
  [go, {}, 'bin/gopls'],
  [go, { [go]: {} }, 'bin/gopls'],
  [go, { [go]: { dlv: 'd' } }, 'bin/gopls'],
  [go, { [go]: { go: 'g', gopls: '~/bin/gopls', dlv: 'd' } }, 'bin/gopls'],
  [rust, { [rust]: null }, 'bin/rust-analyzer'],
  ['list.command', {}, 'bin/lister'],
  ['list.command', { 'list.command': ['gopls', 'serve'] }, 'bin/gopls'],
];

for (const [setting, before, server] of roundTrips) {
  test(`${setting} is restored to ${JSON.stringify(before)}`, async (t) => {
    const m = new Machine(t);
    const text = JSON.stringify(before).replace('$HOME', () => m.home);
    m.user = JSON.parse(text) as Settings;
    m.workspace = {};
    for (let i = 0; i < 2; i++) {
      assert.deepEqual((await m.turnOn(setting)).problems, []);
    }
    const shim = m.program(setting);
    assert.equal(path.basename(shim), path.basename(server));
    assert.equal(m.run(shim), `recorded ${server}`);
    assert.deepEqual(m.workspace, {});
    assert.ok(m.window().isOn(m.server(setting)));

    assert.deepEqual((await m.window().turnOff()).problems, []);
    assert.equal(JSON.stringify(m.user), text);
    assert.equal(m.run(shim), server, 'an extension that cached the shim goes unrecorded');
    await m.turnOn(setting);
    assert.equal(m.run(shim), `recorded ${server}`);
  });
}

test('changes made while recording are kept', async (t) => {
  const m = new Machine(t);
  m.user = { [clangd]: 'clangd-19', [go]: { go: 'g' } };
  for (const setting of [clangd, go, 'list.command']) {
    await m.turnOn(setting);
  }
  assert.deepEqual(m.user['list.command'], [m.program('list.command'), '--stdio']);
  const shim = m.program(clangd);
  m.user = { [clangd]: '/new/clangd', [go]: { gopls: m.program(go), dlv: 'd' }, 'list.command': [m.program('list.command'), '-v'] };
  assert.ok(!m.window().isOn(m.server(clangd)));
  await m.window().turnOff();
  assert.deepEqual(m.user, { [clangd]: '/new/clangd', [go]: { dlv: 'd' }, 'list.command': ['lister', '-v'] });
  assert.equal(m.run(shim), 'bin/clangd-19');
});

test("a workspace's own server is redirected only by consent, and only there", async (t) => {
  const m = new Machine(t);
  m.install('project/build/clangd');
  m.workspace = { [clangd]: 'build/clangd' };
  assert.match((await m.turnOn(clangd, false)).problems.join(), /left alone/);
  assert.deepEqual(m.workspace, { [clangd]: 'build/clangd' });
  assert.ok(!m.window().isOn(m.server(clangd)));

  await m.turnOn(clangd);
  assert.equal(m.run(m.program(clangd, m.workspace)), 'recorded project/build/clangd');
  assert.equal(m.run(m.program(clangd)), 'recorded bin/clangd');
  await m.window().turnOff();
  assert.deepEqual([m.user, m.workspace], [{}, { [clangd]: 'build/clangd' }]);
});

test("a user's setting that depends on the workspace is never pinned to one", async (t) => {
  const m = new Machine(t);
  m.install('project/clangd');
  m.user = { [clangd]: '${workspaceFolder}/clangd' };
  assert.match((await m.turnOn(clangd)).problems.join(), /depends on the workspace/);
  m.workspace = {};
  assert.deepEqual((await m.turnOn(clangd)).problems, []);
  assert.equal(m.run(m.program(clangd, m.workspace)), 'recorded project/clangd');
  assert.deepEqual(m.user, { [clangd]: '${workspaceFolder}/clangd' });
  await m.window().turnOff();
  assert.deepEqual(m.workspace, {});
});

test('gopls is found where the Go extension looks, which the workspace cannot change for all', async (t) => {
  const m = new Machine(t);
  m.install('go/bin/gopls');
  m.install('project/bin/gopls');
  m.workspace = { 'go.toolsGopath': m.at('project') };
  await m.turnOn(go);
  assert.equal(m.run(m.program(go)), 'recorded go/bin/gopls');
  m.install('tools/bin/gopls');
  m.user['go.toolsGopath'] = '~/tools';
  await m.window().refresh();
  assert.equal(m.run(m.program(go)), 'recorded tools/bin/gopls');
});

test('a bundled server outlives its extension, and follows its updates', async (t) => {
  const m = new Machine(t);
  m.install('old/server/rust-analyzer');
  m.extension = m.at('old');
  await m.turnOn(rust);
  fs.rmSync(m.extension, { recursive: true });
  assert.equal(m.run(m.program(rust)), 'recorded old/server/rust-analyzer');
  m.install('newer/server/rust-analyzer');
  m.extension = m.at('newer');
  await m.window().refresh();
  assert.equal(m.run(m.program(rust)), 'recorded newer/server/rust-analyzer');
});

const refusals: [value: string, problem: RegExp][] = [
  ['absent', /absent was not found/],
  ['/absent/clangd', /not an executable file/],
  ['${command:pick}', /only its own extension can expand \$\{command:pick\}/],
];
for (const [value, problem] of refusals) {
  test(`${value} is refused and left alone`, async (t) => {
    const m = new Machine(t);
    m.user = { [clangd]: value };
    assert.match((await m.turnOn(clangd)).problems.join(), problem);
    assert.deepEqual(m.user, { [clangd]: value });
  });
}

test('without lspproxy, recording turns off but not on', async (t) => {
  const m = new Machine(t);
  await m.turnOn(clangd);
  m.lspproxyInstalled = false;
  assert.match((await m.turnOn(go)).problems.join(), /not installed/);
  assert.deepEqual((await m.window().turnOff()).problems, []);
  assert.deepEqual(m.user, {});
});

test('a failed restore stops the recording, and can be tried again', async (t) => {
  const m = new Machine(t);
  m.user = { [clangd]: 'clangd-19' };
  await m.turnOn(clangd);
  m.writable = false;
  assert.match((await m.window().turnOff()).problems.join(), /Cannot restore clangd.path: .*unsaved/);
  assert.equal(m.run(m.program(clangd)), 'bin/clangd-19');
  m.writable = true;
  await m.window().turnOff();
  assert.deepEqual(m.user, { [clangd]: 'clangd-19' });
});

test('deleted shims come back, even without lspproxy', async (t) => {
  const m = new Machine(t);
  m.user = { [clangd]: 'clangd-19' };
  await m.turnOn(clangd);
  for (const installed of [true, false]) {
    fs.rmSync(m.at('.local'), { recursive: true });
    m.lspproxyInstalled = installed;
    await m.window().refresh();
    assert.equal(m.run(m.program(clangd)), installed ? 'recorded bin/clangd-19' : 'bin/clangd-19');
  }
  await m.window().turnOff();
  assert.deepEqual(m.user, { [clangd]: 'clangd-19' });
});

test('a shim that nothing is known of is unset', async (t) => {
  const m = new Machine(t);
  m.user = { [go]: { dlv: 'd' } };
  await m.turnOn(go);
  fs.rmSync(m.at('.local'), { recursive: true });
  m.backup.clear();
  assert.match((await m.window().refresh()).problems.join(), /turn recording off and on/);
  await m.turnOn(go);
  assert.equal(m.run(m.program(go)), 'recorded bin/gopls');
  await m.window().turnOff();
  assert.deepEqual(m.user, { [go]: { dlv: 'd' } });
});

test('a server that has left lspproxy.servers is still restored', async (t) => {
  const m = new Machine(t);
  await m.turnOn('list.command');
  m.custom = [null, 'nonsense', { setting: 7 }];
  await m.window().turnOff();
  assert.deepEqual(m.user, {});
});

test('notes of version 1 are read', async (t) => {
  const m = new Machine(t);
  const folder = m.at('.local/share/lspproxy/vscode/0123456789abcdef');
  fs.mkdirSync(folder, { recursive: true });
  fs.copyFileSync(path.join(__dirname, '../../test/undo-v1.json'), path.join(folder, '.undo.json'));
  m.user = { [go]: { gopls: path.join(folder, 'gopls') } };
  await m.window().turnOff();
  assert.deepEqual(m.user, { [go]: { gopls: '~/bin/gopls' } });
});

test('uninstalling leaves the server, unrecorded', async (t) => {
  const m = new Machine(t);
  await m.turnOn(clangd);
  const uninstall = (extensions: string) => {
    const copy = m.at(`${extensions}/lspproxy/out/src`);
    fs.cpSync(path.join(__dirname, '../src'), copy, { recursive: true });
    execFileSync(process.execPath, ['--preserve-symlinks-main', path.join(copy, 'uninstall.js')], { env: { HOME: m.home } });
    return m.run(m.program(clangd));
  };
  assert.equal(uninstall('another editor'), 'recorded bin/clangd');
  assert.equal(uninstall('extensions'), 'bin/clangd');
});
