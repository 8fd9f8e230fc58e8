export type Path = (string | number)[];

type Value = string | number | boolean | string[];

/** What `migrate` does about one field. The user is shown `why`; only a change of form has none. */
export type Finding = { path: Path } & (
  | { action: 'set'; value: Value; why?: string }
  | { action: 'remove'; why?: string }
  | { action: 'note' | 'refuse'; why: string }
);

export const set = (path: Path, value: Value, why?: string): Finding => ({
  action: 'set',
  path,
  value,
  why,
});
export const remove = (path: Path, why?: string): Finding => ({ action: 'remove', path, why });
export const note = (path: Path, why: string): Finding => ({ action: 'note', path, why });
export const refuse = (path: Path, why: string): Finding => ({ action: 'refuse', path, why });

const step = (key: Path[number]) =>
  typeof key === 'string' && /^\w+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;

export function describe(finding: Finding): string {
  const field = finding.path.map(step).join('').replace(/^\./, '');
  if (finding.action === 'set') return `${field} is set to ${JSON.stringify(finding.value)}: ${finding.why}`;
  return `${field}${finding.action === 'remove' ? ' is left out' : ''}: ${finding.why}`;
}
