// Shows messages, without waiting for them to be dismissed.

import * as vscode from 'vscode';

import { NotInstalled } from './cli';
import { reason } from './recording';
import { withoutLinks } from './text';

/** Maps a button's label to a command and its arguments. */
type Buttons = Record<string, [string, ...unknown[]]>;

export function notify(level: 'Information' | 'Warning' | 'Error', text: string, buttons: Buttons = {}): void {
  void vscode.window[`show${level}Message`](withoutLinks(text), ...Object.keys(buttons)).then((label) => {
    const command = label === undefined ? undefined : buttons[label];
    return command && vscode.commands.executeCommand(...command);
  });
}

export function notifyError(error: unknown): void {
  const buttons: Buttons = error instanceof NotInstalled ? { 'Open Setting': ['workbench.action.openSettings', 'lspproxy.path'] } : {};
  notify('Error', reason(error), buttons);
}
