// The status-bar item, its menu, and pausing and marking.

import * as vscode from 'vscode';

import { type Cli, NotInstalled, type Status } from './cli';
import { notify } from './notify';
import { reason } from './recording';
import { byteColumn, summarize, type Summary } from './text';

const idle: Status = { paused: false, relays: [] };
// Each look starts a process. Looks are quick only while a server may be starting or ending.
const quickMs = 1000;
const slowMs = 15_000;
const quickLooks = 8;

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Right);
  private readonly changes = new vscode.EventEmitter<void>();
  /** Fires when a relay starts, ends, pauses or is marked. */
  readonly onDidChange = this.changes.event;
  private status = idle;
  private timer: NodeJS.Timeout | undefined;
  private hurry = 0;
  /** Counts questions, so that a slow answer cannot replace a later one. */
  private asked = 0;

  constructor(private readonly cli: Cli, private readonly memory: vscode.Memento, private readonly isOn: () => boolean) {
    this.item.name = 'lspproxy';
    this.item.command = 'lspproxy.menu';
  }

  /** A pause belongs to a process, and reloading the window makes a new one. */
  start(): void {
    try {
      if (this.memory.get('paused')) {
        this.cli.pauseAtOnce();
      }
    } catch (error) {
      notify('Error', `Recording could not be paused again: ${reason(error)}`);
    }
    this.expectChange();
  }

  expectChange(): void {
    this.hurry = quickLooks;
    void this.look();
  }

  /** Looks soon, if recording is on. */
  nudge(): void {
    if (this.hurry === 0 && this.isOn()) {
      this.hurry = 2;
      this.schedule();
    }
  }

  async setPaused(paused: boolean): Promise<void> {
    const status = await this.cli.control(paused ? 'pause' : 'resume');
    await this.memory.update('paused', paused || undefined);
    this.accept(status);
  }

  async mark(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const place = editor?.document.uri.scheme === 'file' ? placeFlags(editor.document, editor.selection.active) : [];
    const note = await vscode.window.showInputBox({ title: 'Mark this moment', prompt: 'What went wrong? The note is optional.' });
    if (note !== undefined) {
      this.accept(await this.cli.control('mark', ...place, `--note=${note}`));
      vscode.window.setStatusBarMessage('Marked. Campaigns will favour this moment.', 5000);
    }
  }

  async menu(): Promise<void> {
    const recording = this.status.relays.some((relay) => relay.state === 'recording');
    const paused = this.status.paused || this.status.relays.some((relay) => relay.state === 'paused');
    const entries: [shown: boolean, label: string, command: string][] = [
      [recording, '$(bookmark) Mark: something went wrong here', 'lspproxy.mark'],
      [paused, '$(debug-continue) Resume recording', 'lspproxy.resume'],
      [!paused && (recording || this.isOn()), '$(debug-pause) Pause recording', 'lspproxy.pause'],
      [!this.isOn(), '$(record) Turn recording on', 'lspproxy.turnOn'],
      [this.isOn(), '$(circle-slash) Turn recording off', 'lspproxy.turnOff'],
      [true, '$(add) Record another server...', 'lspproxy.addServer'],
      [true, '$(list-tree) Show sessions and findings', 'workbench.view.extension.lspproxy'],
      [true, '$(play) Start a campaign', 'lspproxy.fuzz'],
    ];
    const items = entries.filter(([shown]) => shown).map(([, label, command]) => ({ label, command }));
    const picked = await vscode.window.showQuickPick(items, { title: 'lspproxy' });
    if (picked) {
      await vscode.commands.executeCommand(picked.command);
    }
  }

  dispose(): void {
    this.asked++;
    clearTimeout(this.timer);
    this.item.dispose();
    this.changes.dispose();
  }

  private async look(): Promise<void> {
    const question = ++this.asked;
    clearTimeout(this.timer);
    const answer = await this.cli.control('status').catch((error: unknown) => ({ error }));
    if (question !== this.asked) {
      return;
    }
    if ('error' in answer) {
      const text = answer.error instanceof NotInstalled ? '$(warning) lspproxy not found' : '$(warning) lspproxy';
      [this.status, this.hurry] = [idle, 0];
      this.show({ text, tooltip: reason(answer.error), warning: this.isOn() });
      this.schedule();
    } else {
      this.accept(answer);
    }
  }

  private accept(status: Status): void {
    this.asked++;
    if (JSON.stringify(status) !== JSON.stringify(this.status)) {
      this.changes.fire();
    }
    this.status = status;
    this.show(summarize(status, this.isOn()));
    this.schedule();
  }

  /** A window with nothing to record, or out of focus, starts no processes. */
  private schedule(): void {
    clearTimeout(this.timer);
    const active = this.isOn() || this.status.relays.length > 0;
    const quick = active && this.hurry > 0;
    this.hurry = quick ? this.hurry : 0;
    if (quick || (active && vscode.window.state.focused)) {
      this.timer = setTimeout(() => {
        this.hurry = Math.max(0, this.hurry - 1);
        void this.look();
      }, quick ? quickMs : slowMs);
    }
  }

  private show(summary: Summary): void {
    this.item.text = summary.text;
    this.item.tooltip = summary.tooltip;
    this.item.backgroundColor = summary.warning ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    this.item.show();
    void vscode.commands.executeCommand('setContext', 'lspproxy.recording', this.status.relays.some((relay) => relay.state === 'recording'));
  }
}

function placeFlags(document: vscode.TextDocument, at: vscode.Position): string[] {
  const column = byteColumn(document.lineAt(at.line).text, at.character);
  return [`--file=${document.uri.fsPath}`, `--line=${String(at.line + 1)}`, `--column=${String(column)}`];
}
