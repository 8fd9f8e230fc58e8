/** Reads and edits a manifest as it was written, so that its comments, order and anchors stay. */
import { compact } from 'es-toolkit';
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Pair,
  Scalar,
  visit,
  YAMLMap,
  YAMLSeq,
} from 'yaml';
import type { Manifest } from '../manifest-file.ts';
import type { Finding, Path } from './finding.ts';

const isMerge = ({ key }: Pair) => isScalar(key) && key.source === '<<' && key.type === Scalar.PLAIN;
const pairOf = (map: YAMLMap, name: unknown) => map.items.find(({ key }) => String(key) === String(name));
const resolved = (node: unknown, document: Document) => (isAlias(node) ? node.resolve(document) : node);

function mergedInto(map: YAMLMap, document: Document): YAMLMap[] {
  const sources = map.items.filter(isMerge).map(({ value }) => resolved(value, document));
  return sources
    .flatMap((source) => (isSeq(source) ? source.items : [source]))
    .map((source) => resolved(source, document))
    .filter(isMap);
}

function childOf(parent: unknown, key: Path[number], document: Document): unknown {
  if (isSeq(parent)) return resolved(parent.items[Number(key)], document);
  if (!isMap(parent)) return undefined;
  const own = pairOf(parent, key);
  if (own) return resolved(own.value, document);
  return mergedInto(parent, document)
    .map((source) => childOf(source, key, document))
    .find(Boolean);
}

/** The characters of a number or boolean, such as `1.10`, which its value does not keep. */
export function sourceAt({ node, document }: Manifest, path: Path): string | undefined {
  const found = path.reduce<unknown>((parent, key) => childOf(parent, key, document), node);
  return isScalar(found) ? found.source : undefined;
}

/** Whether an edit at this path would also change an alias of it, or the path leads through an alias. */
function isShared(node: unknown, [key, ...rest]: Path, removes = false): boolean {
  if (!isNode(node)) return false;
  if (isAlias(node) || node.anchor) return true;
  if (!isCollection(node)) return false;
  if (key === undefined) return node.items.some((item) => isShared(item instanceof Pair ? item.value : item, []));
  if (isSeq(node)) return isShared(node.items[Number(key)], rest, removes);
  const own = pairOf(node, key);
  // If the map's own key were removed, a merged one would take its place.
  const merges = node.items.some(isMerge);
  return own ? (removes && merges && rest.length === 0) || isShared(own.value, rest, removes) : merges;
}

function expandAliases(document: Document) {
  const copies = new Map<unknown, unknown>();
  visit(document, { Alias: (_key, alias) => void copies.set(alias, alias.resolve(document)) });
  visit(document, { Value: (_key, node) => void delete node.anchor });
  // An anchor comes before its aliases, so what is copied has been expanded already.
  visit(document, {
    Alias(_key, alias) {
      const { comment, commentBefore } = alias;
      return Object.assign((copies.get(alias) as Scalar).clone() as Scalar, { comment, commentBefore });
    },
  });
  const inline = (map: YAMLMap): Pair[] => {
    const sources = mergedInto(map, document);
    map.items = map.items.filter((pair) => !isMerge(pair));
    for (const pair of sources.flatMap(inline)) if (!pairOf(map, pair.key)) map.items.push(pair);
    return map.items;
  };
  visit(document, { Map: (_key, map) => void inline(map) });
}

function put(map: YAMLMap, key: Path[number], value: Scalar | YAMLMap | YAMLSeq) {
  const pair = pairOf(map, key);
  if (isNode(pair?.value)) {
    const { comment, commentBefore } = pair.value;
    Object.assign(
      value,
      isCollection(value) ? { commentBefore: commentBefore ?? comment } : { comment, commentBefore },
    );
  }
  if (pair) pair.value = value;
  else map.items.push(new Pair(new Scalar(key), value));
  return value;
}

function drop(map: YAMLMap, key: Path[number]) {
  const pair = pairOf(map, key);
  map.items = map.items.filter((item) => item !== pair);
  const comments = [pair?.key, pair?.value].filter(isNode).flatMap((node) => [node.commentBefore, node.comment]);
  map.comment = compact([...comments, map.comment]).join('\n') || undefined;
}

const nodeOf = (value: unknown) =>
  Array.isArray(value)
    ? Object.assign(new YAMLSeq(), { items: value.map((item) => new Scalar(item)) })
    : new Scalar(value);

function parentOf(root: YAMLMap, path: Path, document: Document) {
  return path.slice(0, -1).reduce<unknown>((parent, key) => {
    const child = childOf(parent, key, document);
    return isCollection(child) || !isMap(parent) ? child : put(parent, key, new YAMLMap());
  }, root);
}

/** Applies the `set` and `remove` findings. Returns whether the document's aliases had to be expanded for that. */
export function edit({ node, document }: Manifest, findings: Finding[]): boolean {
  const edits = findings.filter(({ action }) => action === 'set' || action === 'remove');
  const shared = edits.some(({ path, action }) => isShared(node, path, action === 'remove'));
  if (shared) expandAliases(document);
  for (const finding of edits) {
    const parent = parentOf(node, finding.path, document);
    const key = finding.path.at(-1) ?? '';
    if (finding.action !== 'set') {
      if (isMap(parent)) drop(parent, key);
    } else if (isMap(parent)) put(parent, key, nodeOf(finding.value));
    else if (isSeq(parent))
      parent.set(key, Object.assign(new Scalar(finding.value), { comment: (parent.get(key, true) as Scalar).comment }));
  }
  return shared;
}
