// Turns recording on and off, by putting shims into other extensions' settings and
// taking them out again. It knows the editor only through Scope.

import * as path from 'node:path';

import { type Host, locate, NeedsWorkspace } from './locate';
import { distinct, type Server } from './servers';
import type { MakeShim, Note, Shims } from './shims';
import { held, slotName, withoutPath, withPath } from './slot';

/** A Scope is one settings file: the user's, the workspace's, or a folder's. */
export interface Scope {
  readonly id: string;
  /** Set if the file may be in version control. */
  readonly shared: boolean;
  readonly host: Host;
  read(setting: string): unknown;
  /** Returns the value that applies if this scope has none. */
  inherited(setting: string): unknown;
  write(setting: string, value: unknown): PromiseLike<void>;
}

export interface Editor {
  /** Its extensions folder. */
  readonly id: string;
  /** Returns the scopes from the outermost, the user's. An untrusted workspace has none. */
  scopes(): Scope[];
  servers(): Server[];
}

/** An Outcome has a sentence for each setting that could not be handled. */
export interface Outcome {
  readonly changed: Server[];
  readonly problems: string[];
}

export function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function cannot(action: string, error: unknown): string {
  return `Cannot ${action}: ${reason(error).replace(/\.$/, '')}.`;
}

export class Recording {
  constructor(private readonly editor: Editor, private readonly shims: Shims, private readonly make: MakeShim) {}

  /** Returns the shims that the server may start through in this window. */
  shimsOf(server: Server): string[] {
    const [user, workspace, ...folders] = this.editor.scopes().map((scope) => held(server, scope.read(server.setting)));
    return [workspace === undefined ? user : workspace, ...folders].filter((value) => this.shims.owns(value));
  }

  isOn(server: Server): boolean {
    return this.shimsOf(server).length > 0;
  }

  /** Returns the servers, with those that have left lspproxy.servers while they were on. */
  known(): Server[] {
    return distinct([...this.editor.servers(), ...this.shims.all().map(([, { setting, key }]) => ({ setting, key }))]);
  }

  /** Writes a shared scope only if it is the only way, and mayShare agrees. */
  async turnOn(servers: readonly Server[], mayShare: (server: Server) => PromiseLike<boolean>): Promise<Outcome> {
    const outcome: Outcome = { changed: [], problems: [] };
    for (const server of servers) {
      let problem: string | undefined;
      let deferred = false;
      for (const scope of this.editor.scopes()) {
        if (scope.shared && !deferred && held(server, scope.read(server.setting)) === undefined) {
          continue;
        }
        try {
          // An inner scope hides an outer one, and so does its result.
          [problem, deferred] = [undefined, false];
          await this.wrap(scope, server, mayShare);
          outcome.changed.push(server);
        } catch (error) {
          [problem, deferred] = [cannot(`record ${slotName(server)} here`, error), error instanceof NeedsWorkspace];
        }
      }
      if (problem !== undefined) {
        outcome.problems.push(problem);
      }
    }
    return { ...outcome, changed: distinct(outcome.changed) };
  }

  /** Restores every setting that still names a shim. One that the user has changed is theirs. */
  async turnOff(): Promise<Outcome> {
    // This goes first: the Go extension restarts at once, on the last path that it was given.
    const problems: string[] = [];
    const scopes = this.editor.scopes().map((scope) => scope.id);
    for (const [shim, note] of this.shims.all().filter(([, note]) => scopes.includes(note.scope))) {
      try {
        this.shims.disarm(shim, note);
      } catch (error) {
        problems.push(cannot(`turn off ${shim}`, error));
      }
    }
    const outcome = await this.eachShim('restore', async (scope, server, _shim, note) => {
      const { setting } = server;
      await scope.write(setting, withoutPath(server, scope.read(setting), note?.previous, scope.inherited(setting)));
    });
    return { ...outcome, problems: [...problems, ...outcome.problems] };
  }

  /** Makes the shims in use again: lspproxy or a server may have moved, or a shim be gone. */
  refresh(): Promise<Outcome> {
    return this.eachShim('record', async (scope, server, shim, note) => {
      if (!note) {
        throw new Error('its shim was made elsewhere or has been deleted: turn recording off and on');
      }
      try {
        const program = await locate(server, note.configured, scope.host).catch(() => locate(server, note.command, scope.host));
        await this.shims.arm(shim, note, program, this.make);
      } catch (error) {
        this.shims.provide(shim, note);
        throw error;
      }
    });
  }

  private shimIn(scope: Scope, server: Server): string | undefined {
    const value = held(server, scope.read(server.setting));
    return this.shims.owns(value) ? value : undefined;
  }

  private async wrap(scope: Scope, server: Server, mayShare: (server: Server) => PromiseLike<boolean>): Promise<void> {
    const { setting, key } = server;
    const present = this.shimIn(scope, server);
    const earlier = present === undefined ? undefined : this.shims.note(present);
    const previous = scope.read(setting);
    const text = held(server, held(server, previous) === undefined ? scope.inherited(setting) : previous);
    const configured = earlier?.configured ?? (typeof text === 'string' && !this.shims.owns(text) ? text : '');
    const program = await locate(server, configured, scope.host);
    if (present !== undefined && earlier) {
      await this.shims.arm(present, earlier, program, this.make);
      return;
    }
    if (scope.shared && !(await mayShare(server))) {
      throw new Error('this workspace chooses the server, and its settings were left alone');
    }
    const note: Note = {
      setting, key, configured, editor: this.editor.id, scope: scope.id, name: path.basename(program.command), command: program.command,
      previous: present === undefined ? previous : withoutPath(server, previous, undefined, scope.inherited(setting)),
    };
    const shim = this.shims.pathFor(note);
    await this.shims.arm(shim, note, program, this.make);
    if (JSON.stringify(scope.read(setting)) !== JSON.stringify(previous)) {
      throw new Error('it changed just now: turn recording on again');
    }
    await scope.write(setting, withPath(server, previous, scope.inherited(setting), shim));
  }

  private async eachShim(
    verb: string,
    act: (scope: Scope, server: Server, shim: string, note: Note | undefined) => Promise<void>,
  ): Promise<Outcome> {
    const outcome: Outcome = { changed: [], problems: [] };
    for (const server of this.known()) {
      for (const scope of this.editor.scopes()) {
        const shim = this.shimIn(scope, server);
        try {
          if (shim !== undefined) {
            await act(scope, server, shim, this.shims.note(shim));
            outcome.changed.push(server);
          }
        } catch (error) {
          outcome.problems.push(cannot(`${verb} ${slotName(server)}`, error));
        }
      }
    }
    return { ...outcome, changed: distinct(outcome.changed) };
  }
}
