// Keeps the shims, each in a folder with the note that undoes its setting.
//
// A setting that names one of them is the only record that recording is on, so windows
// and profiles cannot disagree. The folders are outside the extension's storage, which
// VS Code deletes with the extension. They are never removed, because a running
// extension may remember a path: a shim that is off just starts its server.

import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';

import type { Program } from './locate';
import { isObject, type Slot } from './slot';

const format = { format: 'lspproxy-vscode-shim', version: 1 };
const noteFile = '.undo.json';

export interface Note extends Slot {
  /** The extensions folder of the editor that made the shim. */
  readonly editor: string;
  /** Tells the scopes of settings apart. */
  readonly scope: string;
  /** The setting's whole value in that scope, absent if it was unset. */
  readonly previous?: unknown;
  /** The text that named the server, which may have come from an outer scope. */
  readonly configured: string;
  /** The shim's file name. Extensions check it against the server's. */
  readonly name: string;
  /** The server that the shim starts. */
  readonly command: string;
}

/** A second home for the notes, in case someone clears their folder. */
export interface Backup {
  get(key: string): unknown;
  update(key: string, value: unknown): PromiseLike<void>;
}

export type MakeShim = (name: string, folder: string, server: string | undefined) => Promise<void>;

export function dataFolder(env: NodeJS.ProcessEnv, home: string): string {
  const data = env.XDG_DATA_HOME;
  return path.join(data && path.isAbsolute(data) ? data : path.join(home, '.local', 'share'), 'lspproxy');
}

export class Shims {
  private readonly root: string;

  constructor(data: string, private readonly backup?: Backup) {
    this.root = path.join(data, 'vscode');
  }

  owns(value: unknown): value is string {
    return typeof value === 'string' && path.dirname(path.dirname(path.normalize(value))) === this.root;
  }

  /** Returns the shim for a note. Turning recording on again from the same state finds the same one. */
  pathFor(note: Note): string {
    const id = createHash('sha256').update(JSON.stringify({ ...note, command: undefined })).digest('hex').slice(0, 16);
    return path.join(this.root, id, note.name);
  }

  note(shim: string): Note | undefined {
    const folder = path.dirname(shim);
    return parseNote(readJSON(path.join(folder, noteFile))) ?? parseNote(this.backup?.get(folder));
  }

  /** Returns every shim that has its note, with the note. */
  all(): [string, Note][] {
    return (fs.existsSync(this.root) ? fs.readdirSync(this.root) : []).flatMap((id): [string, Note][] => {
      const note = parseNote(readJSON(path.join(this.root, id, noteFile)));
      return note ? [[path.join(this.root, id, note.name), note]] : [];
    });
  }

  /** Makes the shim record program. */
  async arm(shim: string, note: Note, program: Program, make: MakeShim): Promise<void> {
    const folder = path.dirname(shim);
    const name = path.basename(shim);
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const command = program.bundled ? keep(program.command, path.join(folder, 'bundled', name)) : program.command;
    const stored = { ...format, ...note, command };
    replace(path.join(folder, noteFile), (draft) => {
      fs.writeFileSync(draft, JSON.stringify(stored, null, 2) + '\n');
    });
    await this.backup?.update(folder, stored);
    // lspproxy overwrites only its own shims, and this one may be disarmed.
    const drafts = fs.mkdtempSync(path.join(folder, '.new-'));
    try {
      await make(name, drafts, command === name ? undefined : command);
      fs.renameSync(path.join(drafts, name), shim);
    } finally {
      fs.rmSync(drafts, { recursive: true, force: true });
    }
  }

  /** Makes the shim start its server and nothing else. It needs no lspproxy. */
  disarm(shim: string, note: Note): void {
    fs.mkdirSync(path.dirname(shim), { recursive: true, mode: 0o700 });
    const script = `#!/bin/sh\n# Recording is off.\nexec '${note.command.replaceAll("'", "'\\''")}' "$@"\n`;
    replace(shim, (draft) => {
      fs.writeFileSync(draft, script, { mode: 0o755 });
    });
  }

  /** Makes sure that something at the shim's path starts the server. */
  provide(shim: string, note: Note): void {
    if (!fs.existsSync(shim)) {
      this.disarm(shim, note);
    }
  }
}

function readJSON(file: string): unknown {
  try {
    return JSON.parse(fs.readFileSync(file, 'utf8'));
  } catch {
    return undefined;
  }
}

function parseNote(value: unknown): Note | undefined {
  const valid = isObject(value) && value.format === format.format && value.version === format.version &&
    ['setting', 'editor', 'scope', 'configured', 'name', 'command'].every((member) => typeof value[member] === 'string');
  return valid ? (value as unknown as Note) : undefined;
}

/** Another window may be starting or writing the same file. */
function replace(file: string, write: (draft: string) => void): void {
  const draft = `${file}.${String(process.pid)}.tmp`;
  try {
    write(draft);
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Gives a bundled server a path that outlives this version of its extension. */
function keep(source: string, target: string): string {
  const from = fs.statSync(source);
  const to = fs.statSync(target, { throwIfNoEntry: false });
  if (to?.size !== from.size || Math.abs(to.mtimeMs - from.mtimeMs) > 1) {
    fs.mkdirSync(path.dirname(target), { recursive: true });
    replace(target, (draft) => {
      try {
        fs.linkSync(source, draft);
      } catch {
        fs.copyFileSync(source, draft);
        fs.utimesSync(draft, from.atime, from.mtime);
      }
    });
  }
  return target;
}
