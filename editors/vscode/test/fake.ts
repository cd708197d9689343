// An editor whose settings are in memory, on a machine in a temporary folder.

import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import type { TestContext } from 'node:test';

import { Recording, type Scope } from '../src/recording';
import { allServers, type Server } from '../src/servers';
import { dataFolder, Shims } from '../src/shims';
import { held } from '../src/slot';

export type Settings = Record<string, unknown>;

const defaults: Settings = { 'clangd.path': 'clangd', 'go.alternateTools': {}, 'rust-analyzer.server.path': null, 'list.command': ['lister', '--stdio'] };

export class Machine {
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  user: Settings = {};
  /** Undefined while no trusted workspace is open. */
  workspace: Settings | undefined;
  custom: unknown = [{ setting: 'list.command' }];
  extension: string | undefined;
  lspproxyInstalled = true;
  writable = true;
  readonly backup = new Map<string, unknown>();

  constructor(t: TestContext) {
    this.home = fs.mkdtempSync(path.join(os.tmpdir(), "it's $odd "));
    t.after(() => { fs.rmSync(this.home, { recursive: true }); });
    this.env = { PATH: `.${path.delimiter}${this.at('bin')}` };
    for (const name of ['clangd', 'clangd-19', 'gopls', 'rust-analyzer', 'lister']) {
      this.install(`bin/${name}`);
    }
    fs.writeFileSync(this.at('bin/go'), '#!/bin/sh\necho\necho\n', { mode: 0o755 });
  }

  at(name: string): string {
    return path.join(this.home, name);
  }

  /** Makes a server that prints its name. */
  install(name: string): string {
    fs.mkdirSync(path.dirname(this.at(name)), { recursive: true });
    fs.writeFileSync(this.at(name), `#!/bin/sh\necho ${name}\n`, { mode: 0o755 });
    return this.at(name);
  }

  server(setting: string): Server {
    return allServers(this.custom).find((server) => server.setting === setting) ?? { setting };
  }

  /** Returns the program that a setting names. */
  program(setting: string, settings = this.user): string {
    return String(held(this.server(setting), settings[setting]));
  }

  /** Runs a program. Its output starts with "recorded" if it is an armed shim. */
  run(program: string): string {
    return execFileSync(program, { env: this.env, encoding: 'utf8' }).trim();
  }

  /** Opens a window, which shares only the settings and the disk with the others. */
  window(): Recording {
    const backup = { get: (key: string) => this.backup.get(key), update: (key: string, value: unknown) => Promise.resolve(void this.backup.set(key, value)) };
    const scopes = () => [this.scope('user', this.user, {}), ...(this.workspace ? [this.scope('workspace', this.workspace, this.user)] : [])];
    const editor = { id: this.at('extensions'), scopes, servers: () => allServers(this.custom) };
    return new Recording(editor, new Shims(dataFolder(this.env, this.home), backup), async (name, folder, server) => {
      if (!this.lspproxyInstalled) {
        throw new Error('lspproxy is not installed');
      }
      const script = `#!/bin/sh\nprintf 'recorded '\nexec '${(server ?? name).replaceAll("'", "'\\''")}'\n`;
      await fs.promises.writeFile(path.join(folder, name), script, { mode: 0o755 });
    });
  }

  turnOn(setting: string, mayShare = true) {
    return this.window().turnOn([this.server(setting)], () => Promise.resolve(mayShare));
  }

  private scope(id: string, own: Settings, outer: Settings): Scope {
    const shared = id === 'workspace';
    const inherited = (setting: string) => outer[setting] ?? defaults[setting];
    return {
      id, shared, inherited,
      read: (setting) => structuredClone(own[setting]),
      write: (setting, value) => {
        if (!this.writable) {
          return Promise.reject(new Error('the file has unsaved changes'));
        }
        if (value === undefined) {
          Reflect.deleteProperty(own, setting);
        } else {
          own[setting] = value;
        }
        return Promise.resolve();
      },
      host: {
        home: this.home,
        env: this.env,
        workspace: shared ? this.at('project') : undefined,
        setting: (name) => own[name] ?? inherited(name),
        extension: () => this.extension,
      },
    };
  }
}
