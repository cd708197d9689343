// VS Code runs this after the extension is removed, when settings can no longer be
// written. Those that still name a shim get their server, unrecorded.

import * as os from 'node:os';
import * as path from 'node:path';

import { dataFolder, Shims } from './shims';

const shims = new Shims(dataFolder(process.env, os.homedir()));
const editor = path.resolve(__dirname, '..', '..', '..');
for (const [shim, note] of shims.all()) {
  if (note.editor === editor) {
    shims.disarm(shim, note);
  }
}
