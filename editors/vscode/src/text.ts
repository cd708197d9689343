// Converts and words things for the editor.

import type { Status } from './cli';

/** Returns lspproxy's column, in bytes from 1, for an offset in UTF-16 units. */
export function byteColumn(line: string, character: number): number {
  return Buffer.byteLength(line.slice(0, character)) + 1;
}

/** Undoes byteColumn. A column inside a character means that character. */
export function characterAt(line: string, column: number): number {
  let [bytes, units] = [0, 0];
  for (const character of line) {
    bytes += Buffer.byteLength(character);
    if (bytes >= column) {
      break;
    }
    units += character.length;
  }
  return units;
}

/** Notifications turn [text](command:id) into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', '] (');
}

export function counted(n: number, noun: string): string {
  return `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;
}

export function duration(seconds: number): string {
  const [size, unit] = seconds < 90 ? [1, 's'] : seconds < 5400 ? [60, 'min'] : [3600, 'h'];
  return `${String(Math.round(seconds / size))} ${unit}`;
}

export interface Summary {
  readonly text: string;
  readonly tooltip: string;
  readonly warning?: boolean;
}

/** Words the status bar. What the relays say outranks the settings, which are only a wish. */
export function summarize(status: Status, on: boolean): Summary {
  const tooltip = status.relays
    .map((r) => `${r.server}: ${r.state}${r.reason ? ` (${r.reason})` : ''}${r.marks ? `, ${counted(r.marks, 'mark')}` : ''}`)
    .join('\n');
  const recording = status.relays.filter((r) => r.state === 'recording');
  if (recording.length > 0) {
    const marks = recording.reduce((most, r) => Math.max(most, r.marks), 0);
    const names = [...new Set(recording.map((r) => r.server))].join(', ');
    return { text: `$(record) Recording ${names}${marks ? ` $(bookmark) ${String(marks)}` : ''}`, tooltip };
  }
  if ((status.paused && on) || status.relays.some((r) => r.state === 'paused')) {
    return { text: '$(debug-pause) Recording paused', tooltip: tooltip || 'Servers that start now are paused too.', warning: true };
  }
  if (status.relays.length > 0) {
    return { text: '$(circle-slash) Not recording', tooltip };
  }
  return on
    ? { text: '$(circle-large-outline) lspproxy on', tooltip: 'Recording starts with the next language server.' }
    : { text: '$(circle-slash) lspproxy off', tooltip: 'Nothing is recorded.' };
}
