import { countBy, meanBy, sumBy } from 'es-toolkit';
import { usedAt } from '../../shared/checks/disks.ts';
import { shardId } from '../../shared/contracts/cluster-state.ts';
import type { Load } from '../../shared/contracts/jobs/membership.ts';
import { statefulSetName } from '../../shared/names.ts';
import { membersOf, type Timeouts, type NodeList } from '../gateway/cluster.ts';
import { readLayout } from '../gateway/layout.ts';
import { readUsage } from '../gateway/nodes.ts';
import { readWatermarks } from '../gateway/settings.ts';
import type { Context } from '../runtime/implementation.ts';

/** The weight of the latest CPU sample in the moving average. A burst fades within about half a minute. */
const SMOOTHING = 0.25;

/** Keeps the published value until the new one differs by a full step, so that an idle cluster causes no write. */
const withHysteresis = (value: number, published: number | undefined, step: number) =>
  published !== undefined && Math.abs(value - published) < step ? published : Math.round(value);

/** Measures the load of these pools. It omits a pool in which any member does not answer. */
export function loadMeter(
  { gateway, cluster }: Pick<Context, 'gateway' | 'cluster'>,
  pools: string[],
  timeouts: Timeouts,
  everyMs = 5000,
) {
  let published: Load[] = [];
  let sampledAt = 0;
  let layout: Awaited<ReturnType<typeof readLayout>> | undefined;
  let cpu = new Map<string, { total: number; at: number; millis?: number }>();

  async function sample(nodeList: NodeList) {
    if (layout?.nodeList.state_uuid !== nodeList.state_uuid) layout = await readLayout(gateway, timeouts);
    const { shards, leastReplicas } = layout;
    const watermarks = await readWatermarks(gateway, timeouts);
    const usage = await readUsage(gateway, timeouts);
    const nodes = membersOf(layout.nodeList).map(({ id, name }) => {
      const used = usage[id];
      const run = layout?.nodeList.nodes[id]?.ephemeral_id ?? '';
      const last = cpu.get(run);
      const rate =
        used && last && used.at > last.at ? (1000 * (used.cpuTotal - last.total)) / (used.at - last.at) : undefined;
      const millis = rate === undefined ? last?.millis : SMOOTHING * rate + (1 - SMOOTHING) * (last?.millis ?? rate);
      return { name, run, used, millis };
    });
    cpu = new Map(
      nodes.flatMap(({ run, used, millis }) => (used ? [[run, { total: used.cpuTotal, at: used.at, millis }]] : [])),
    );

    return pools.flatMap((pool): Load[] => {
      const members = nodes.filter(({ name }) => name.replace(/-\d+$/, '') === statefulSetName(cluster.name, pool));
      const known = members.flatMap(({ used, millis }) => (used && millis !== undefined ? [{ ...used, millis }] : []));
      if (known.length === 0 || known.length < members.length) return [];
      const names = new Set(members.map(({ name }) => name));
      const held = shards.filter(({ node = '' }) => names.has(node));
      const copies = countBy(held, shardId);
      const needs = held.map((copy) => Math.min(copies[shardId(copy)] ?? 0, (leastReplicas[copy.index] ?? 0) + 1));
      const percent = (amount: (node: (typeof known)[number]) => number) =>
        (100 * sumBy(known, amount)) / sumBy(known, ({ disk }) => disk.total_in_bytes);
      const diskPercent = percent(({ disk }) => disk.total_in_bytes - disk.available_in_bytes);
      const dataPercent = percent(({ storeBytes }) => storeBytes);
      const cpuMillis = meanBy(known, ({ millis }) => millis);
      const last = published.find((load) => load.pool === pool);
      return [
        {
          pool,
          nodes: known.length,
          shards: held.length,
          leastNodes: needs.reduce((most, need) => Math.max(most, need), 1),
          diskPercent: withHysteresis(diskPercent, last?.diskPercent, 1),
          dataPercent: withHysteresis(dataPercent, last?.dataPercent, 1),
          watermarkPercent: Math.floor(
            100 * Math.min(...known.map(({ disk }) => usedAt(watermarks.low ?? watermarks.high, disk))),
          ),
          cpuMillis: withHysteresis(cpuMillis, last?.cpuMillis, Math.max(50, (last?.cpuMillis ?? 0) / 10)),
        },
      ];
    });
  }

  return {
    current: () => published,
    async refresh(nodeList: NodeList) {
      if (pools.length === 0 || Date.now() - sampledAt < everyMs) return;
      sampledAt = Date.now();
      // After a failed sample, drop the old figures so that the autoscaler does not treat them as current.
      published = await sample(nodeList).catch((error: unknown) => {
        published = [];
        throw error;
      });
    },
  };
}
