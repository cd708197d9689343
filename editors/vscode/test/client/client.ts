// A language extension at its plainest, for the editor's test to record.

import * as vscode from 'vscode';
import { LanguageClient } from 'vscode-languageclient/node';

let client: LanguageClient | undefined;

async function restart(): Promise<void> {
  await deactivate();
  const command = vscode.workspace.getConfiguration('sample').get('server.path', '');
  client = new LanguageClient('sample', { command }, { documentSelector: [{ scheme: 'file', language: 'c' }] });
  await client.start();
  vscode.window.setStatusBarMessage('Sample server runs');
}

export function activate(context: vscode.ExtensionContext): Promise<void> {
  let queue = restart();
  context.subscriptions.push(vscode.commands.registerCommand('sample.restart', () => (queue = queue.then(restart, restart))));
  return queue;
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
