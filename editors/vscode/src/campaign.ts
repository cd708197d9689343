// Starts campaigns in a terminal, and finds their folders.

import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import * as vscode from 'vscode';

import type { Cli, Session } from './cli';
import { expandHome } from './locate';
import { notify } from './notify';
import { userText } from './settings';
import { dataFolder } from './shims';
import { counted } from './text';

// This many paths fit on a command line on every system.
const maxSessions = 200;

function campaignsFolder(): string {
  const home = os.homedir();
  const configured = userText('lspproxy.campaigns');
  return configured ? path.resolve(home, expandHome(configured, home)) : path.join(dataFolder(process.env, home), 'campaigns');
}

/** Returns the extension's campaigns, and those that `lspproxy fuzz` has made in the workspace. */
export async function campaignFolders(): Promise<string[]> {
  const root = campaignsFolder();
  const own = (await fs.promises.readdir(root).catch(() => [])).map((name) => path.join(root, name));
  const others = (vscode.workspace.workspaceFolders ?? []).map((folder) => path.join(folder.uri.fsPath, 'lspproxy-out'));
  return [...new Set([...own, ...others])].filter((folder) => fs.existsSync(path.join(folder, 'campaign.json')));
}

export async function newestSessions(cli: Cli): Promise<Session[]> {
  return (await cli.json<Session[]>('sessions')).sort((a, b) => Date.parse(b.started) - Date.parse(a.started));
}

export function runningCampaigns(): vscode.Task[] {
  return vscode.tasks.taskExecutions.map((execution) => execution.task).filter((task) => task.definition.type === 'lspproxy');
}

async function pickSessions(cli: Cli): Promise<Session[]> {
  const sessions = await newestSessions(cli);
  if (sessions.length === 0) {
    notify('Information', 'There are no sessions to fuzz from. Turn recording on, and edit for a while.', { 'Turn Recording On': ['lspproxy.turnOn'] });
    return [];
  }
  const items = [...new Set(sessions.map((session) => session.server))].map((label) => {
    const own = sessions.filter((session) => session.server === label);
    return { label, description: counted(own.length, 'session'), own };
  });
  const picked = items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { title: 'Fuzz which server?' });
  return picked?.own.slice(0, maxSessions) ?? [];
}

/** Fuzzes from one session, or else from those of a server that the user picks. */
export async function startCampaign(cli: Cli, only?: Session): Promise<void> {
  if (!vscode.workspace.isTrusted) {
    notify('Warning', 'A campaign runs programs, so it does not start in Restricted Mode.', { 'Manage Trust': ['workbench.trust.manage'] });
    return;
  }
  const sessions = only ? [only] : await pickSessions(cli);
  if (!sessions[0]) {
    return;
  }
  // A server names itself, and its name may be anything.
  const server = sessions[0].server.replace(/[^\w+-]+/g, '-').slice(0, 64) || 'server';
  if (runningCampaigns().some((task) => task.definition.server === server)) {
    notify('Information', `The campaign on ${server} is running already. Ctrl-C in its terminal stops it.`);
    return;
  }
  const [program, root] = [cli.program(), campaignsFolder()];
  const args = ['fuzz', `--out=${path.join(root, server)}`, ...sessions.map((session) => session.path)];
  const variable = [program, ...args].find((word) => word.includes('${'));
  if (variable !== undefined) {
    throw new Error(`VS Code would expand the \${...} in ${variable}. Rename it, or run lspproxy fuzz yourself.`);
  }
  const more: unknown = vscode.workspace.getConfiguration().get('lspproxy.campaignArguments');
  if (!Array.isArray(more) || !more.every((word) => typeof word === 'string')) {
    throw new Error('The setting lspproxy.campaignArguments must be a list of strings, such as ["--time", "10m"].');
  }
  await fs.promises.mkdir(root, { recursive: true, mode: 0o700 });
  // A process task has no shell, and its terminal stays open on the summary.
  const execution = new vscode.ProcessExecution(program, [...args, ...more], { cwd: root });
  const task = new vscode.Task({ type: 'lspproxy', server }, vscode.TaskScope.Workspace, `fuzz ${server}`, 'lspproxy', execution, []);
  task.presentationOptions = { echo: false, focus: true, clear: true, panel: vscode.TaskPanelKind.Dedicated };
  await vscode.tasks.executeTask(task);
}
