// Presents VS Code's settings files as scopes.

import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import * as vscode from 'vscode';

import type { Editor, Scope } from './recording';
import { allServers } from './servers';
import { isObject } from './slot';

interface Values {
  defaultValue?: unknown;
  globalValue?: unknown;
  /** VS Code sets it in a remote window, but does not declare it. */
  globalRemoteValue?: unknown;
  workspaceValue?: unknown;
  workspaceFolderValue?: unknown;
}

function inspect(setting: string, resource?: vscode.Uri): Values {
  return vscode.workspace.getConfiguration(undefined, resource).inspect(setting) ?? {};
}

/** Returns a setting as it is without the workspace. */
export function userSetting(setting: string): unknown {
  const values = inspect(setting);
  return values.globalValue ?? values.defaultValue;
}

export function userText(setting: string): string {
  const value = userSetting(setting);
  return typeof value === 'string' ? value.trim() : '';
}

/** Reports whether an enabled extension declares the setting. */
export function isDeclared(setting: string): boolean {
  return inspect(setting).defaultValue !== undefined;
}

/** Members of objects combine across scopes, as they do in VS Code. */
function merged(...values: unknown[]): unknown {
  return values.reduce((outer, inner) => (isObject(outer) && isObject(inner) ? { ...outer, ...inner } : inner === undefined ? outer : inner));
}

function scope(
  id: string,
  target: vscode.ConfigurationTarget,
  folder: vscode.Uri | undefined,
  own: (values: Values) => unknown,
  outer: (values: Values) => unknown[],
): Scope {
  const shared = target !== vscode.ConfigurationTarget.Global;
  const resource = target === vscode.ConfigurationTarget.WorkspaceFolder ? folder : undefined;
  const read = (setting: string) => own(inspect(setting, resource));
  const inherited = (setting: string) => merged(...outer(inspect(setting, resource)));
  return {
    id, shared, read, inherited,
    write: (setting, value) => vscode.workspace.getConfiguration(undefined, resource).update(setting, value, target),
    host: {
      home: os.homedir(),
      env: process.env,
      workspace: folder?.fsPath,
      setting: (name) => merged(inherited(name), read(name)),
      extension: (name) => vscode.extensions.getExtension(name)?.extensionPath,
    },
  };
}

function scopes(profile: string): Scope[] {
  const { Global, Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;
  // VS Code writes to the remote file if the setting is there, and globalValue blends both files.
  const all = [scope(profile, Global, undefined,
    (v) => (v.globalRemoteValue === undefined ? v.globalValue : v.globalRemoteValue),
    (v) => [v.defaultValue, v.globalRemoteValue === undefined ? undefined : v.globalValue])];
  const { isTrusted, workspaceFile, workspaceFolders = [] } = vscode.workspace;
  const first = workspaceFolders[0]?.uri;
  if (!isTrusted || !first) {
    return all;
  }
  all.push(scope((workspaceFile ?? first).toString(), Workspace, first, (v) => v.workspaceValue, (v) => [v.defaultValue, v.globalValue]));
  for (const { uri } of workspaceFile ? workspaceFolders : []) {
    all.push(scope(uri.toString(), WorkspaceFolder, uri, (v) => v.workspaceFolderValue, (v) => [v.defaultValue, v.globalValue, v.workspaceValue]));
  }
  return all;
}

export function editor(context: vscode.ExtensionContext): Editor {
  return {
    // The uninstall script sees its own path with links resolved.
    id: path.dirname(fs.realpathSync(context.extensionPath)),
    scopes: () => scopes(context.globalStorageUri.fsPath),
    servers: () => allServers(userSetting('lspproxy.servers')),
  };
}
