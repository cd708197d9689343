// The extensions whose servers can be recorded, and how each finds its server.

import { execFile } from 'node:child_process';
import * as path from 'node:path';
import { promisify } from 'node:util';

import { type Host, isProgram, onPath } from './locate';
import { isObject, type Slot } from './slot';

export interface Server extends Slot {
  /** The server while the slot is empty. */
  readonly program?: string | undefined;
  /** The command that makes the extension read the setting again. */
  readonly restart?: string | undefined;
  /** Whether the extension does that by itself. */
  readonly restartsItself?: (host: Host) => boolean;
  /** The folders in which the extension looks for a bare name, ahead of PATH. */
  readonly folders?: (host: Host) => Promise<string[]>;
  /** The extension's own copy, which it prefers to program. */
  readonly bundled?: (host: Host) => string | undefined;
}

const builtIn: readonly Server[] = [
  { setting: 'clangd.path', program: 'clangd', restart: 'clangd.restart' },
  { setting: 'go.alternateTools', key: 'gopls', program: 'gopls', restartsItself: () => true, folders: goFolders },
  {
    setting: 'rust-analyzer.server.path',
    program: 'rust-analyzer',
    restart: 'rust-analyzer.restartServer',
    restartsItself: (host) => host.setting('rust-analyzer.restartServerOnConfigChange') === true,
    bundled: (host) => {
      const folder = host.extension('rust-lang.rust-analyzer');
      const file = folder && path.join(folder, 'server', 'rust-analyzer');
      return file && isProgram(file) ? file : undefined;
    },
  },
];

async function goFolders(host: Host): Promise<string[]> {
  const go = onPath('go', host.env, ['/usr/local/go/bin']);
  // Outside any module, and with the local toolchain, go has nothing to download.
  const options = { cwd: host.home, env: { ...host.env, GOTOOLCHAIN: 'local' }, timeout: 30_000 };
  const answer = go && (await promisify(execFile)(go, ['env', 'GOBIN', 'GOPATH'], options).catch(() => undefined));
  const [gobin, gopath] = answer ? answer.stdout.split('\n') : [host.env.GOBIN, host.env.GOPATH];
  const roots = [host.setting('go.toolsGopath'), host.setting('go.gopath'), gopath, path.join(host.home, 'go')];
  const bins = roots.flatMap((list) => (typeof list === 'string' && list ? list.split(path.delimiter) : []));
  return [gobin ?? '', ...bins.map((root) => path.join(root, 'bin'))];
}

/** Returns the built-in servers and those of the setting lspproxy.servers, which may replace them. */
export function allServers(custom: unknown): Server[] {
  const text = (value: unknown) => (typeof value === 'string' && value ? value : undefined);
  const added = (Array.isArray(custom) ? custom : []).filter(isObject).flatMap((entry): Server[] => {
    const setting = text(entry.setting);
    return setting ? [{ setting, key: text(entry.key), program: text(entry.program), restart: text(entry.restart) }] : [];
  });
  return distinct([...added, ...builtIn]);
}

/** Keeps the first of those that share a slot. */
export function distinct<T extends Slot>(slots: readonly T[]): T[] {
  return slots.filter((a, i) => slots.findIndex((b) => a.setting === b.setting && a.key === b.key) === i);
}
