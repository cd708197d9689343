// Finds the settings of installed extensions that look like a server's path.

import { isObject } from './slot';

export interface Candidate {
  readonly setting: string;
  readonly extension: string;
  readonly description: string;
  readonly restart: string | undefined;
}

function objects(value: unknown): Record<string, unknown>[] {
  return [value].flat().filter(isObject);
}

/** Returns the candidates in extensions' manifests, the likeliest first. */
export function candidates(manifests: readonly unknown[]): Candidate[] {
  const found = objects(manifests).flatMap((manifest) => {
    const contributes = objects(manifest.contributes)[0] ?? {};
    const restarts = objects(contributes.commands).map((entry) => String(entry.command)).filter((id) => /restart/i.test(id));
    const restart = restarts.find((id) => /server|lsp/i.test(id)) ?? restarts[0];
    return objects(contributes.configuration)
      .flatMap((section) => Object.entries(objects(section.properties)[0] ?? {}))
      .flatMap(([setting, schema]): Candidate[] => {
        const isText = isObject(schema) && [schema.type].flat().some((type) => type === 'string' || type === 'array');
        if (!isText || !/(path|executable|command|binary|bin)$/i.test(setting) || setting.startsWith('lspproxy.')) {
          return [];
        }
        const description = [schema.description, schema.markdownDescription].find((text) => typeof text === 'string') ?? '';
        return [{ setting, extension: String(manifest.displayName ?? manifest.name), description, restart }];
      });
  });
  const score = (c: Candidate) => Number(/server|lsp/i.test(`${c.setting} ${c.description}`)) + Number(c.restart !== undefined);
  return found.sort((a, b) => score(b) - score(a));
}
