// Works out which program an extension would start for a setting's text.

import * as fs from 'node:fs';
import * as path from 'node:path';

import type { Server } from './servers';

/** A Host is what one scope of settings may know. The user's scope knows no workspace. */
export interface Host {
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  readonly workspace?: string | undefined;
  setting(name: string): unknown;
  /** Returns an installed extension's folder. */
  extension(id: string): string | undefined;
}

export interface Program {
  /** An absolute path, or a bare name to look for on PATH at each start. */
  readonly command: string;
  /** Set if the path goes away with the next update of its extension. */
  readonly bundled?: boolean;
}

/** The text means another program in each workspace, so no one shim can stand for it. */
export class NeedsWorkspace extends Error {}

export function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Relative folders are skipped, because they would let a workspace choose the program. */
function inFolders(name: string, folders: readonly string[]): string | undefined {
  return folders.filter((folder) => path.isAbsolute(folder)).map((folder) => path.join(folder, name)).find(isProgram);
}

export function onPath(name: string, env: NodeJS.ProcessEnv, last: readonly string[] = []): string | undefined {
  return inFolders(name, [...(env.PATH ?? '').split(path.delimiter), ...last]);
}

export function expandHome(text: string, home: string): string {
  return text.replace(/^(~|\$\{userHome\})(?=$|[\\/])/, () => home);
}

function expand(text: string, host: Host): string {
  const workspace = () => {
    if (host.workspace === undefined) {
      throw new NeedsWorkspace(`"${text}" depends on the workspace: open and trust one, and turn recording on there`);
    }
    return host.workspace;
  };
  const variables = new Map<string, (argument: string) => unknown>([
    ['userHome', () => host.home],
    ['pathSeparator', () => path.sep],
    ['env', (name) => host.env[name] ?? ''],
    ['config', (name) => host.setting(name)],
    ['workspaceFolder', workspace],
    ['workspaceRoot', workspace],
    ['cwd', workspace],
    ['workspaceFolderBasename', () => path.basename(workspace())],
  ]);
  const expanded = expandHome(text, host.home).replace(/\$\{(\w+)(?::([^}]*))?\}/g, (whole, name: string, argument?: string) => {
    const value = variables.get(name)?.(argument ?? '');
    if (typeof value !== 'string') {
      throw new Error(`only its own extension can expand ${whole}: put the server's path in the setting`);
    }
    return value;
  });
  return path.isAbsolute(expanded) || !expanded.includes(path.sep) ? expanded : path.join(workspace(), expanded);
}

/** Returns the server that its extension would start if the slot held configured. */
export async function locate(server: Server, configured: string, host: Host): Promise<Program> {
  const bundled = configured ? undefined : server.bundled?.(host);
  if (bundled) {
    return { command: bundled, bundled: true };
  }
  const command = expand(configured || (server.program ?? ''), host);
  if (!command) {
    throw new Error('it names no server: set it, or give "program" in lspproxy.servers');
  }
  if (path.isAbsolute(command)) {
    if (!isProgram(command)) {
      throw new Error(`${command} is not an executable file: install the server, or correct the setting`);
    }
    return { command };
  }
  const folders = (await server.folders?.(host)) ?? [];
  const preferred = inFolders(command, folders.map((folder) => expandFolder(folder, host)));
  if (!preferred && !onPath(command, host.env)) {
    throw new Error(`${command} was not found: install it, or put its path in the setting`);
  }
  return { command: preferred ?? command };
}

/** A folder that this scope cannot name is not searched. */
function expandFolder(folder: string, host: Host): string {
  try {
    return expand(folder, host);
  } catch {
    return '';
  }
}
