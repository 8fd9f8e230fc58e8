/** Reads the write blocks of indices, and finds out which of them were set on purpose. */
import * as z from 'zod';
import { isUserIndex, MINUTE_MS } from '../../shared/checks/check.ts';
import { FLOOD_BLOCK, type IndexBlock, type IndexFacts } from '../../shared/checks/snapshot.ts';
import { digest } from '../../shared/digest.ts';
import { streamOf } from '../backup/patterns.ts';
import { readUuid } from '../gateway/cluster.ts';
import { readStored } from '../gateway/stored.ts';
import type { Gateway } from '../gateway/transport.ts';
import { ownershipRecord } from '../objects/ownership-records.ts';
import { readRestoreState } from '../restore/state.ts';
import { partsOf } from '../restore/targets.ts';
import type { Context } from '../runtime/implementation.ts';
import { STATE_TEMPLATES } from '../runtime/state-templates.ts';
import { readStandbyState } from '../standby/state.ts';
import { cached } from './cached.ts';
import { policyBlocks } from './policy-blocks.ts';

const ISM_BLOCK = 'index.blocks.write';
const ASK_AGAIN_MS = 5 * MINUTE_MS;

const template = z.object({ _meta: z.object({ claims: z.array(ownershipRecord) }) });

/** Returns the keys of the settings that each OpensearchIndex declares, by the name of its index or data stream. */
async function readDeclared(gateway: Gateway) {
  const found = (await readStored(gateway, 'componentTemplate', STATE_TEMPLATES.objects)).get(STATE_TEMPLATES.objects);
  const records = template.safeParse(found).data?._meta.claims.filter(({ type }) => type === 'index') ?? [];
  return new Map(
    records.map(({ name, parts }) => [name, parts.flatMap(([group, key]) => (group === 'settings' ? key : []))]),
  );
}

/** Returns a test for the blocks of declared indices, a running restore and a standby. All are recorded before they are set. */
async function readOurs({ gateway, cluster }: Pick<Context, 'gateway' | 'cluster'>, wantsStandby: boolean) {
  const declared = await readDeclared(gateway);
  // A cluster's first observer starts before the cluster has a UUID.
  const uuid = cluster.uuid ?? (await readUuid(gateway));
  const restore = await readRestoreState({ gateway, cluster: { ...cluster, uuid } });
  const running = restore && restore.phase !== 'done' ? [...restore.targets.flatMap(partsOf), ...restore.replaced] : [];
  const restoring = new Set(running.map(({ name }) => name));
  const standby = await readStandbyState({ gateway, cluster: { ...cluster, uuid } });
  const isStandby = wantsStandby && standby !== undefined && !standby.promotion?.at;
  return ({ index, setting }: IndexBlock) =>
    [index, streamOf(index) ?? index].some((name) => declared.get(name)?.includes(setting)) ||
    (setting !== FLOOD_BLOCK && (isStandby || restoring.has(index)));
}

/** Returns a function that sets `deliberate` on each block of which that is known. `pace` scales a duration. */
export function blockExplainer(context: Pick<Context, 'gateway' | 'cluster'>, report: (error: unknown) => void) {
  const ours = cached<(block: IndexBlock) => boolean>(report);
  const ism = policyBlocks(context.gateway);
  let listed = { indices: undefined as IndexFacts[] | undefined, times: 0 };

  return async (
    blocks: IndexBlock[],
    indices: IndexFacts[] | undefined,
    pace: (ms: number) => number,
    wantsStandby = false,
  ) => {
    const facts = new Map(indices?.map((index) => [index.name, index]));
    const takesWrites = ({ index }: IndexBlock) => {
      const known = facts.get(index);
      return known && known.open && !known.searchableSnapshot;
    };
    // A shrink copies the write block that it needs on its source, and ISM leaves that on the new index.
    const isFromShrink = ({ index, setting }: IndexBlock) => {
      const { resizedFrom, shards = 0 } = facts.get(index) ?? {};
      return setting === ISM_BLOCK && !!resizedFrom && shards < (facts.get(resizedFrom)?.shards ?? Infinity);
    };
    const relevant = blocks.filter(
      (block) =>
        takesWrites(block) !== false &&
        !isFromShrink(block) &&
        (block.setting === FLOOD_BLOCK || isUserIndex(block.index)),
    );
    const maybeByPolicy = relevant.filter(({ setting }) => setting === ISM_BLOCK).map(({ index }) => index);
    await ism.ask(maybeByPolicy, pace(ASK_AGAIN_MS)).catch(report);
    const byPolicy = ({ index, setting }: IndexBlock) => setting === ISM_BLOCK && ism.get(index);

    const others = relevant.filter((block) => byPolicy(block) === false);
    // The records are in the cluster state, so they are read again whenever the indices have been.
    if (indices !== listed.indices) listed = { indices, times: listed.times + 1 };
    const policy = { key: digest([others, listed.times, wantsStandby]) };
    const isOurs = others.length > 0 ? await ours(policy, () => readOurs(context, wantsStandby)) : undefined;
    return relevant.map((block): IndexBlock => {
      const deliberate = byPolicy(block) === false ? isOurs?.(block) : byPolicy(block);
      // An index that is newer than `indices` may be a searchable snapshot.
      return { ...block, deliberate: deliberate || (takesWrites(block) && deliberate) };
    });
  };
}
