// The commands that turn recording on and off, and the restarts that follow.

import * as fs from 'node:fs';
import * as path from 'node:path';
import * as vscode from 'vscode';

import type { Cli } from './cli';
import { candidates } from './discover';
import { notify, notifyError } from './notify';
import type { Editor, Outcome, Recording } from './recording';
import type { Server } from './servers';
import { isDeclared, userSetting } from './settings';
import { held, slotName } from './slot';

export class Toggle {
  /** The shims that each slot had when this window last looked. */
  private seen = new Map<string, string>();

  constructor(private readonly editor: Editor, private readonly recording: Recording, private readonly cli: Cli) {
    this.changedServers();
  }

  isOn(): boolean {
    return this.recording.known().some((server) => this.recording.isOn(server));
  }

  async turnOn(): Promise<void> {
    this.requireShims();
    const servers = this.editor.servers().filter((server) => isDeclared(server.setting));
    if (servers.length === 0) {
      const missing = 'None of the clangd, Go and rust-analyzer extensions is enabled';
      notify('Warning', vscode.workspace.isTrusted ? `${missing}.` : `${missing} in Restricted Mode.`, { 'Record Another Server': ['lspproxy.addServer'] });
      return;
    }
    const items = servers.map((server) => ({ label: server.program ?? server.setting, description: slotName(server), picked: true, server }));
    const title = 'Record these servers. A session holds your source code.';
    const picked = items.length === 1 ? items : await vscode.window.showQuickPick(items, { title, canPickMany: true });
    await this.record((picked ?? []).map((item) => item.server));
  }

  async addServer(): Promise<void> {
    this.requireShims();
    const installed = vscode.extensions.all.filter((extension) => !extension.id.startsWith('vscode.'));
    const items = candidates(installed.map((extension): unknown => extension.packageJSON))
      .map((c) => ({ label: c.setting, description: c.extension, detail: c.description, restart: c.restart }));
    const other = { label: 'Edit lspproxy.servers...', description: 'for a setting that is not listed', restart: undefined };
    const title = "Which setting holds the language server's path?";
    const picked = await vscode.window.showQuickPick([...items, other], { title, matchOnDescription: true });
    if (picked === other) {
      await vscode.commands.executeCommand('workbench.action.openSettings', 'lspproxy.servers');
    } else if (picked) {
      const server = this.editor.servers().find((s) => slotName(s) === picked.label) ?? (await this.remember(picked.label, picked.restart));
      await this.record(server ? [server] : []);
    }
  }

  async turnOff(): Promise<void> {
    const outcome = await this.recording.turnOff();
    tell(outcome, (names) => `Recording is off. Restored: ${names}.`);
    if (outcome.changed.length + outcome.problems.length === 0) {
      notify('Information', 'Recording is off already: no setting here needs restoring.');
    }
  }

  /** Mends the shims in use, and restarts a server that could not have started without that. */
  async refresh(): Promise<void> {
    const broken = this.recording.known().filter((server) => this.recording.shimsOf(server).some((shim) => !fs.existsSync(shim)));
    const { problems } = await this.recording.refresh();
    if (problems.length > 0) {
      notify('Warning', problems.slice(0, 1).join(), { 'Turn Recording Off': ['lspproxy.turnOff'] });
    }
    Promise.all(broken.map(restart)).catch(notifyError);
  }

  /** Restarts the servers whose shims have changed, in whichever window, and reports whether any has. */
  settingsChanged(): boolean {
    const host = this.editor.scopes().at(-1)?.host;
    const changed = this.changedServers();
    const stale = changed.filter((server) => isDeclared(server.setting) && !(host && server.restartsItself?.(host)));
    Promise.all(stale.map(restart)).catch(notifyError);
    return changed.length > 0;
  }

  private changedServers(): Server[] {
    const [servers, before] = [this.recording.known(), this.seen];
    this.seen = new Map(servers.map((server) => [slotName(server), this.recording.shimsOf(server).join()]));
    return servers.filter((server) => (before.get(slotName(server)) ?? '') !== this.seen.get(slotName(server)));
  }

  private requireShims(): void {
    if (process.platform === 'win32') {
      throw new Error('On Windows a shim is a batch file, which most extensions cannot start. Open the folder in WSL to record.');
    }
    this.cli.program();
  }

  private async remember(setting: string, restart: string | undefined): Promise<Server | undefined> {
    let program: string | undefined;
    if (!held({ setting }, userSetting(setting))) {
      program = await vscode.window.showInputBox({ title: `${setting} is empty`, prompt: "The server's name on PATH, or its path" });
      if (!program) {
        return undefined;
      }
    }
    const server = { setting, program, restart };
    const others = [userSetting('lspproxy.servers')].flat();
    await vscode.workspace.getConfiguration().update('lspproxy.servers', [...others, server], vscode.ConfigurationTarget.Global);
    return server;
  }

  private async record(servers: readonly Server[]): Promise<void> {
    const outcome = await this.recording.turnOn(servers, mayShare);
    tell(outcome, (names) => `Recording is on. Sessions hold your source code. Changed until you turn it off: ${names}.`);
    for (const folder of outcome.changed.some((server) => server.bundled) ? (vscode.workspace.workspaceFolders ?? []) : []) {
      if (['rust-toolchain.toml', 'rust-toolchain'].some((name) => fs.existsSync(path.join(folder.uri.fsPath, name)))) {
        notify('Information', `If ${folder.name} needs its toolchain's rust-analyzer, turn recording off, set rust-analyzer.server.path to "rust-analyzer", and turn it on again.`);
      }
    }
  }
}

function tell(outcome: Outcome, success: (names: string) => string): void {
  if (outcome.changed.length > 0) {
    notify('Information', success(outcome.changed.map(slotName).join(', ')));
  }
  for (const problem of outcome.problems) {
    notify('Error', problem);
  }
}

async function mayShare(server: Server): Promise<boolean> {
  const detail = "To record here, the workspace's settings must name a path on this machine until you turn recording off. Do not commit that change.";
  const question = `This workspace chooses its own ${slotName(server)}.`;
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Change Workspace Settings')) !== undefined;
}

async function restart(server: Server): Promise<void> {
  if (server.restart === undefined) {
    notify('Information', `The change to ${slotName(server)} applies when its server next starts.`, { 'Reload Window': ['workbench.action.reloadWindow'] });
  } else if ((await vscode.commands.getCommands()).includes(server.restart)) {
    // An extension that is not active yet has no commands, and will read the setting anyway.
    await vscode.commands.executeCommand(server.restart);
  }
}
