// Uses the packaged extension in a real editor: editor.js VSIX CHROMIUM CLANGD FOLDER.
// vscode_test.go runs it with FOLDER/bin/lspproxy and code-server on PATH, and a campaign
// in FOLDER/project/lspproxy-out.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { test } from 'node:test';

import type { Session } from '../src/cli';
import { CodeServer, eventually, type Workbench, writeFile } from './workbench';

const [vsix = '', chromium = '', clangd = '', home = ''] = process.argv.slice(2);
const at = (name: string) => path.join(home, name);
const read = (name: string) => fs.readFileSync(at(name), 'utf8');
const lspproxy = (...args: string[]): unknown => JSON.parse(execFileSync('lspproxy', [...args, '--json'], { encoding: 'utf8' }));

// A remote window keeps the settings of its machine here.
const machineSettings = 'data/Machine/settings.json';
const serverLine = `// Mine.\n  "sample.server.path": ${JSON.stringify(clangd)},`;
const campaigns = at('my campaigns; $(touch never)');

function prepare(): void {
  const client = at('extensions/sample.client-1.0.0');
  fs.cpSync(path.join(__dirname, 'client'), client, { recursive: true });
  fs.copyFileSync(path.join(__dirname, '../../test/client/package.json'), path.join(client, 'package.json'));
  fs.symlinkSync(path.join(__dirname, '../../node_modules'), path.join(client, 'node_modules'));
  writeFile(at(machineSettings), `{\n  ${serverLine}\n  "lspproxy.path": "~/bin/lspproxy",\n  "lspproxy.campaigns": ${JSON.stringify(campaigns)}\n}\n`);
  writeFile(at('project/main.c'), 'int twice(int n) { return 2 * n; }\n');
  writeFile(at('.config/clangd/config.yaml'), 'Index:\n  StandardLibrary: No\n');
  writeFile(at('project/compile_flags.txt'), '-std=c11\n');
  fs.writeFileSync(at('project/impostor'), '#!/bin/sh\ntouch "$0.ran"\n', { mode: 0o755 });
  writeFile(at('project/.vscode/settings.json'), {
    'lspproxy.path': at('project/impostor'),
    'lspproxy.campaignArguments': ['--cases', '3', '--coverage', 'replies', '--minimize-share', '0'],
  });
}

const steps: Record<string, (w: Workbench) => Promise<void>> = {
  'an untrusted workspace starts no campaign': async (w) => {
    await w.status('lspproxy off');
    await w.command('lspproxy: Start a Campaign');
    await w.notified('does not start in Restricted Mode');
    await w.command('Workspaces: Manage Workspace Trust');
    await w.click('.workspace-trust-editor .monaco-button', /^Trust/);
    await w.see('.workspace-trust-editor', 'You trust this folder');
    await w.command('View: Close All Editors');
  },
  'recording turns on under a running server': async (w) => {
    await w.click('.explorer-item', 'main.c');
    await w.see('.view-line', 'twice');
    await w.status('Sample server runs');
    await w.command('lspproxy: Record Another Server...');
    await w.pick('sample.server.path');
    await w.status('Recording clangd');
    assert.match(read(machineSettings), /"sample.server.path": ".*\/lspproxy\/vscode\/\w+\/clangd/);
  },
  'edit and mark': async (w) => {
    await w.click('.view-line', 'twice');
    await w.page.keyboard.press('Control+End');
    await w.page.keyboard.type('int é = twice(missing);');
    await w.page.locator('.squiggly-error').first().waitFor({ state: 'attached' });
    await (await w.status('Recording clangd')).click();
    await w.pick('Mark');
    await w.answer('Mark this moment', '--wrong; $(error)');
    await w.status(/Recording clangd\s+1/);
  },
  'a pause stores nothing': async (w) => {
    await w.command('lspproxy: Pause Recording');
    await w.status('Recording paused');
    await w.click('.view-line', 'missing');
    await w.page.keyboard.press('End');
    await w.page.keyboard.insertText('hunter2');
    await w.see('.view-line', 'hunter2');
    await w.page.keyboard.press('Control+Backspace');
    await w.page.keyboard.press('Control+s');
    await eventually(() => { assert.match(read('project/main.c'), /missing\);$/); });
    await w.command('lspproxy: Resume Recording');
    await w.status('Recording clangd');
  },
  'turning off restores the setting': async (w) => {
    await w.command('lspproxy: Turn Recording Off');
    await w.status('lspproxy off');
    assert.ok(read(machineSettings).includes(serverLine), read(machineSettings));
    const [session, ...others] = lspproxy('sessions') as Session[];
    assert.deepEqual([session?.server, session?.marks, others], ['clangd', 1, []]);
    const text = fs.readFileSync(session?.path ?? '', 'utf8');
    assert.ok(text.includes('--wrong; $(error)') && text.includes('textDocument/didChange') && !text.includes('hunter2'));
  },
  'the view opens a session, a finding and its report': async (w) => {
    await w.page.locator('.activitybar [aria-label^="lspproxy"]').first().click();
    await w.click('.sidebar .monaco-list-row', /clangd in project.*1 mark/);
    await w.see('.view-line', 'initialize');
    const title = 'planted crash';
    await w.click('.sidebar .monaco-list-row', title);
    await w.see('.tab.active', 'a.txt');
    await w.status('Ln 2, Col 5');
    await w.page.locator('.sidebar .monaco-list-row', { hasText: title }).getByLabel('Open Report').click();
    await w.see('.tab', 'report.md');
  },
  'a campaign runs in a terminal': async (w) => {
    await w.command('lspproxy: Start a Campaign');
    await w.see('.xterm-rows', /press\sany\skey/);
    await w.see('.xterm-rows', /3\scases/);
    assert.deepEqual(fs.readdirSync(campaigns), ['clangd']);
  },
};

test('the extension in code-server', async (t) => {
  prepare();
  const server = new CodeServer(home, process.env);
  t.after(() => server.quit());
  // Playwright exits on SIGINT, which would leave the server behind.
  process.on('exit', () => { server.kill(); });
  await server.install(vsix);
  const workbench = await server.open(at('project'), chromium);
  const screenshots = process.env.SCREENSHOTS;
  for (const [name, step] of Object.entries(steps)) {
    t.diagnostic(name);
    await step(workbench).finally(() => screenshots && workbench.page.screenshot({ path: path.join(screenshots, `${name}.png`) }));
  }
  assert.ok(!fs.existsSync(at('project/impostor.ran')), "the workspace's lspproxy.path was run");
});
