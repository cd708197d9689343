// The lists of sessions and findings, and what their items open.

import * as path from 'node:path';
import * as vscode from 'vscode';

import { campaignFolders, newestSessions } from './campaign';
import type { Cli, Finding, Session } from './cli';
import { reason } from './recording';
import { characterAt, counted, duration } from './text';

export const timelineScheme = 'lspproxy-session';
// Editors end a slow server with SIGKILL or SIGTERM.
const endedByEditor = [137, 143];

/** A List asks lspproxy only while it is visible: VS Code holds a refresh back until then. */
export class List<T> implements vscode.TreeDataProvider<T>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view: vscode.TreeView<T>;

  constructor(id: string, private readonly load: (problems: string[]) => Promise<T[]>, readonly getTreeItem: (item: T) => vscode.TreeItem) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
    this.view.onDidChangeVisibility(({ visible }) => {
      if (!visible) {
        this.refresh();
      }
    });
  }

  async getChildren(): Promise<T[]> {
    const problems: string[] = [];
    const items = await this.load(problems).catch((error: unknown) => {
      problems.push(reason(error));
      return [];
    });
    this.view.message = problems.join(' ');
    return items;
  }

  refresh(): void {
    this.changes.fire(undefined);
  }

  dispose(): void {
    this.view.dispose();
    this.changes.dispose();
  }
}

function item(members: Partial<vscode.TreeItem>): vscode.TreeItem {
  return Object.assign(new vscode.TreeItem(''), members);
}

export function sessionList(cli: Cli): List<Session> {
  return new List('lspproxy.sessions', () => newestSessions(cli), (session) => {
    const started = new Date(session.started).toLocaleString(vscode.env.language, { dateStyle: 'medium', timeStyle: 'short' });
    const marks = session.marks ? [counted(session.marks, 'mark')] : [];
    const failed = session.exit && !endedByEditor.includes(session.exit);
    const failure = failed ? [`exit status ${String(session.exit)}`] : [];
    const timeline = vscode.Uri.from({ scheme: timelineScheme, path: `/${path.basename(session.path)}.log`, query: session.path });
    return item({
      id: session.path,
      label: session.root ? `${session.server} in ${path.basename(session.root)}` : session.server,
      description: [...marks, ...failure, duration(session.seconds), started].join(', '),
      tooltip: `${started}, ${counted(session.messages, 'message')} with ${session.editor || 'an editor'}\n${session.path}`,
      iconPath: new vscode.ThemeIcon(session.marks ? 'bookmark' : failed ? 'warning' : 'history'),
      contextValue: 'lspproxy.session',
      command: { command: 'vscode.open', title: 'Show Timeline', arguments: [timeline] },
    });
  });
}

export function findingList(cli: Cli): List<Finding> {
  const load = async (problems: string[]) => {
    const findings: Finding[] = [];
    for (const folder of await campaignFolders()) {
      await cli.json<Finding[]>('findings', folder).then((list) => findings.push(...list), (error: unknown) => problems.push(reason(error)));
    }
    return findings;
  };
  return new List('lspproxy.findings', load, (finding) => item({
    id: finding.path,
    label: finding.title,
    description: `${finding.fixed ? 'fixed' : finding.outcome}, seen ${String(finding.count)}×`,
    tooltip: `${finding.title}\n${finding.outcome} of ${finding.server}\n${finding.path}`,
    iconPath: new vscode.ThemeIcon(finding.fixed ? 'pass' : 'bug'),
    contextValue: 'lspproxy.finding',
    command: { command: 'lspproxy.openFinding', title: 'Open Finding', arguments: [finding] },
  }));
}

export async function openReport(finding: Finding): Promise<void> {
  const report = vscode.Uri.file(path.join(finding.path, 'report.md'));
  // The preview is an extension too, and may be disabled.
  await vscode.commands.executeCommand('markdown.showPreviewToSide', report).then(undefined, () => vscode.window.showTextDocument(report));
}

/** Opens the finding's source with the cursor on its place, or the report if it has none. */
export async function openFinding(finding: Finding): Promise<void> {
  if (!finding.place) {
    await openReport(finding);
    return;
  }
  const document = await vscode.workspace.openTextDocument(vscode.Uri.file(finding.place.file));
  const line = document.lineAt(Math.min(finding.place.line, document.lineCount) - 1);
  const at = new vscode.Position(line.lineNumber, characterAt(line.text, finding.place.column));
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(at, at), viewColumn: vscode.ViewColumn.One });
}
