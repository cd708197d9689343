// Reads and replaces the server's path inside a setting's value, which is the path
// itself, a list that starts with it, or an object with it under a key.

/** A Slot is where an extension looks for its server's path. */
export interface Slot {
  readonly setting: string;
  readonly key?: string | undefined;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

export function slotName(slot: Slot): string {
  return slot.key === undefined ? slot.setting : `${slot.setting}.${slot.key}`;
}

/** Returns what the slot holds, or undefined if the value leaves it to another scope. */
export function held(slot: Slot, value: unknown): unknown {
  if (slot.key !== undefined) {
    return isObject(value) ? value[slot.key] : undefined;
  }
  return isList(value) ? (value[0] ?? '') : value;
}

/** Returns the value with path in the slot. An unset list keeps the tail that it inherited. */
export function withPath(slot: Slot, value: unknown, inherited: unknown, path: string): unknown {
  if (slot.key !== undefined) {
    return { ...(isObject(value) ? value : {}), [slot.key]: path };
  }
  const shape = value ?? inherited;
  return isList(shape) ? [path, ...shape.slice(1)] : path;
}

/** Undoes withPath, keeping whatever else has changed in the value since. */
export function withoutPath(slot: Slot, value: unknown, previous: unknown, inherited: unknown): unknown {
  const before = held(slot, previous);
  if (slot.key !== undefined && isObject(value)) {
    const entries = Object.entries({ ...value, [slot.key]: before }).filter(([, member]) => member !== undefined);
    return entries.length > 0 ? Object.fromEntries(entries) : isObject(previous) ? {} : previous;
  }
  const shape = previous ?? inherited;
  if (isList(value) && isList(shape) && JSON.stringify(value.slice(1)) !== JSON.stringify(shape.slice(1))) {
    return [...shape.slice(0, 1), ...value.slice(1)];
  }
  return previous;
}
