// The entry point: it joins the parts to VS Code's commands and events.

import * as os from 'node:os';
import * as vscode from 'vscode';

import { runningCampaigns, startCampaign } from './campaign';
import { Cli, type Finding, type Session } from './cli';
import { notifyError } from './notify';
import { Recording } from './recording';
import { editor, userText } from './settings';
import { dataFolder, Shims } from './shims';
import { StatusBar } from './status';
import { Toggle } from './toggle';
import { findingList, openFinding, openReport, sessionList, timelineScheme } from './views';

// How often the findings of a running campaign are listed again.
const findingsMs = 10_000;

export function activate(context: vscode.ExtensionContext): void {
  const cli = new Cli(() => userText('lspproxy.path'));
  const settings = editor(context);
  const shims = new Shims(dataFolder(process.env, os.homedir()), context.globalState);
  const toggle = new Toggle(settings, new Recording(settings, shims, cli.shim), cli);
  const status = new StatusBar(cli, context.workspaceState, () => toggle.isOn());
  const [sessions, findings] = [sessionList(cli), findingList(cli)];

  // A refresh that overlapped with turning off would arm a shim again.
  let queue = Promise.resolve();
  const inTurn = (work: () => Promise<void>) => (queue = queue.then(work).catch(notifyError));

  const commands: Record<string, (item?: never) => unknown> = {
    turnOn: () => inTurn(() => toggle.turnOn()),
    turnOff: () => inTurn(() => toggle.turnOff()),
    addServer: () => inTurn(() => toggle.addServer()),
    pause: () => status.setPaused(true),
    resume: () => status.setPaused(false),
    mark: () => status.mark(),
    menu: () => status.menu(),
    // From a view's title, the argument is whatever item has the focus.
    fuzz: (item?: Session | Finding) => startCampaign(cli, item && 'started' in item ? item : undefined),
    openFinding: (item?: Finding) => item && openFinding(item),
    openReport: (item?: Finding) => item && openReport(item),
    copyPath: (item?: Session | Finding) => item && vscode.env.clipboard.writeText(item.path),
    refresh: () => {
      sessions.refresh();
      findings.refresh();
      status.expectChange();
    },
  };
  for (const [name, run] of Object.entries(commands)) {
    const handler = (item?: never) => Promise.resolve(item).then(run).catch(notifyError);
    context.subscriptions.push(vscode.commands.registerCommand(`lspproxy.${name}`, handler));
  }

  const timer = setInterval(() => {
    if (runningCampaigns().length > 0) {
      findings.refresh();
    }
  }, findingsMs);
  const mend = () => inTurn(() => toggle.refresh());
  context.subscriptions.push(
    status, sessions, findings,
    new vscode.Disposable(() => { clearInterval(timer); }),
    status.onDidChange(() => { sessions.refresh(); }),
    vscode.tasks.onDidEndTask(() => { findings.refresh(); }),
    vscode.window.onDidChangeActiveTextEditor(() => { status.nudge(); }),
    vscode.window.onDidChangeWindowState(() => { status.nudge(); }),
    vscode.workspace.onDidGrantWorkspaceTrust(mend),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration('lspproxy.path')) {
        void mend();
      }
      if (toggle.settingsChanged() || event.affectsConfiguration('lspproxy')) {
        void vscode.commands.executeCommand('lspproxy.refresh');
      }
    }),
    vscode.workspace.registerTextDocumentContentProvider(timelineScheme, {
      provideTextDocumentContent: (uri) => cli.text('show', '--', uri.query),
    }),
  );
  status.start();
  void mend();
}
