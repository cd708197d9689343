// Runs lspproxy, never through a shell, and types its JSON.

import { execFile, execFileSync } from 'node:child_process';
import * as os from 'node:os';
import * as path from 'node:path';

import { expandHome, isProgram, onPath } from './locate';

export interface Relay {
  readonly server: string;
  readonly state: 'recording' | 'paused' | 'off';
  readonly reason?: string;
  readonly marks: number;
}

export interface Status {
  readonly paused: boolean;
  readonly relays: readonly Relay[];
}

export interface Session {
  readonly path: string;
  readonly server: string;
  readonly editor: string;
  readonly root: string;
  readonly started: string;
  readonly seconds: number;
  readonly messages: number;
  readonly marks?: number;
  readonly exit: number | null;
}

export interface Finding {
  readonly path: string;
  readonly title: string;
  readonly outcome: string;
  readonly server: string;
  readonly count: number;
  readonly fixed?: boolean;
  /** The line and the column count from 1, the column in bytes. */
  readonly place?: { readonly file: string; readonly line: number; readonly column: number };
}

// A window's language clients all run in this process.
const thisEditor = `--editor=${String(process.pid)}`;

export class NotInstalled extends Error {}

export class Cli {
  constructor(private readonly configured: () => string) {}

  program(): string {
    const home = os.homedir();
    const wanted = expandHome(this.configured(), home);
    // An editor started from a desktop often lacks the folders that a shell adds to PATH.
    const usual = [path.join(home, '.local', 'bin'), path.join(home, 'go', 'bin')];
    const name = wanted || (process.platform === 'win32' ? 'lspproxy.exe' : 'lspproxy');
    const found = path.basename(name) === name ? onPath(name, process.env, usual) : name;
    if (found && path.isAbsolute(found) && isProgram(found)) {
      return found;
    }
    throw new NotInstalled(wanted
      ? `The setting lspproxy.path is "${wanted}", which is not a program. Give the absolute path of lspproxy.`
      : 'lspproxy is not installed, or not on PATH. Install it with "make install", or set lspproxy.path.');
  }

  /** Returns the standard output. Status 1 only says that there are findings. */
  async text(...args: string[]): Promise<string> {
    const program = this.program();
    // The home folder keeps the workspace from having any say.
    const options = { cwd: os.homedir(), timeout: 120_000, maxBuffer: 256 << 20 };
    return new Promise((resolve, reject) => {
      execFile(program, args, options, (error, stdout, stderr) => {
        if (!error || (error.code === 1 && stdout)) {
          resolve(stdout);
        } else {
          reject(new Error(stderr.trim().split('\n').slice(-3).join(' ').replace(/^lspproxy: /, '') || error.message));
        }
      });
    });
  }

  async json<T>(command: string, ...args: string[]): Promise<T> {
    const text = await this.text(command, '--json', ...args);
    try {
      return JSON.parse(text) as T;
    } catch {
      throw new Error(`${this.program()} ${command} printed no JSON: check the setting lspproxy.path`);
    }
  }

  /** Asks the relays of this window. */
  control(command: 'status' | 'pause' | 'resume' | 'mark', ...args: string[]): Promise<Status> {
    return this.json<Status>(command, thisEditor, ...args);
  }

  /** Blocks every extension, so that none can start a server before the pause holds. */
  pauseAtOnce(): void {
    execFileSync(this.program(), ['pause', thisEditor], { cwd: os.homedir(), timeout: 10_000, stdio: 'pipe' });
  }

  readonly shim = async (name: string, folder: string, server: string | undefined): Promise<void> => {
    await this.json('shim', `--out=${folder}`, `--server=${server ?? ''}`, '--', name);
  };
}
