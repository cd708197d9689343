// Runs code-server on loopback, and works its window in Chromium as a person would.

import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { type Browser, chromium, type Locator, type Page } from 'playwright-core';

// Only a failure waits this long.
const patienceMs = 120_000;

const quietEditor = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.reduceMotion': 'on',
  'workbench.commandPalette.history': 0,
  'security.workspace.trust.startupPrompt': 'never',
  'editor.autoClosingBrackets': 'never',
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
  'editor.quickSuggestions': { other: 'off' },
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'chat.disableAIFeatures': true,
  'git.enabled': false,
  'task.autoDetect': 'off',
  'terminal.integrated.gpuAcceleration': 'off',
};

export function writeFile(file: string, content: string | object): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content, null, 2));
}

/** Repeats check until it stops throwing. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
    }
    await sleep(250);
  }
}

export class CodeServer {
  private process: ChildProcess | undefined;
  private browser: Browser | undefined;
  private readonly flags: string[];

  constructor(private readonly home: string, private readonly env: NodeJS.ProcessEnv) {
    this.flags = ['--user-data-dir', path.join(home, 'data'), '--extensions-dir', path.join(home, 'extensions')];
    writeFile(path.join(home, 'data/User/settings.json'), quietEditor);
  }

  async install(vsix: string): Promise<void> {
    await promisify(execFile)('code-server', [...this.flags, '--install-extension', vsix], { env: this.env });
  }

  async open(folder: string, executablePath: string): Promise<Workbench> {
    const quiet = ['--disable-telemetry', '--disable-update-check', '--disable-proxy', '--disable-getting-started-override'];
    const args = [...this.flags, ...quiet, '--auth', 'none', '--bind-addr', '127.0.0.1:0'];
    // An empty gallery keeps it from asking a marketplace for anything.
    this.process = spawn('code-server', args, { env: { ...this.env, EXTENSIONS_GALLERY: '{}' }, detached: true });
    let log = '';
    this.process.stdout?.on('data', (data) => (log += String(data)));
    this.process.stderr?.on('data', (data) => (log += String(data)));
    this.browser = await chromium.launch({
      executablePath,
      env: { ...this.env, HOME: this.home },
      args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync',
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    });
    const url = await eventually(() => /listening on (http:\S+)/.exec(log)?.[1] ?? Promise.reject(new Error(`code-server says: ${log}`)));
    const page = await (await this.browser.newContext({ viewport: { width: 1280, height: 760 } })).newPage();
    page.setDefaultTimeout(patienceMs);
    await page.goto(`${url}?folder=${encodeURIComponent(folder)}`);
    return new Workbench(page);
  }

  async quit(): Promise<void> {
    await this.browser?.close();
    if (this.process && this.kill()) {
      await once(this.process, 'exit');
    }
  }

  /** Ends code-server and its children, and reports whether it was running. */
  kill(): boolean {
    const { process: server } = this;
    return server?.pid !== undefined && server.exitCode === null && server.signalCode === null && process.kill(-server.pid, 'SIGKILL');
  }
}

export class Workbench {
  constructor(readonly page: Page) {}

  /** Waits for an element with the text. */
  async see(selector: string, text: string | RegExp): Promise<Locator> {
    const element = this.page.locator(selector, { hasText: text }).filter({ visible: true }).first();
    await element.waitFor();
    return element;
  }

  async click(selector: string, text: string | RegExp): Promise<void> {
    await (await this.see(selector, text)).click();
  }

  status(text: string | RegExp): Promise<Locator> {
    return this.see('.statusbar-item', text);
  }

  async notified(text: string | RegExp): Promise<void> {
    await this.see('.notification-list-item-message', text);
  }

  pick(text: string | RegExp): Promise<void> {
    return this.click('.quick-input-list .monaco-list-row', text);
  }

  /** Runs a command from the palette. It tries again while the command or the keyboard is not there yet. */
  async command(title: string): Promise<void> {
    await eventually(async () => {
      await this.page.keyboard.press('F1');
      await this.page.locator('.quick-input-box input').fill(`>${title}`, { timeout: 10_000 });
      await this.page.locator('.quick-input-list .label-name').getByText(title, { exact: true }).first().waitFor({ timeout: 10_000 });
    });
    await this.pick(title);
  }

  async answer(title: string, text: string): Promise<void> {
    await this.see('.quick-input-title', title);
    await this.page.locator('.quick-input-box input').fill(text);
    await this.page.keyboard.press('Enter');
  }
}
