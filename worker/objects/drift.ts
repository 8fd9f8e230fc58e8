import { setTimeout as sleep } from 'node:timers/promises';
import { attemptAsync, isEqual, lowerCase, omit } from 'es-toolkit';
import { type Probe, probes } from '../../shared/contracts/jobs/objects.ts';
import { keys } from '../../shared/contracts/jobs/protocol.ts';
import { markOf, type SettingProbe, settingProbes } from '../../shared/contracts/jobs/settings.ts';
import { listed } from '../../shared/reason.ts';
import { nodeList, type NodeList, readHealth, readState, TIMEOUTS } from '../gateway/cluster.ts';
import { type ClusterSettings, readSettings } from '../gateway/settings.ts';
import type { Gateway } from '../gateway/transport.ts';
import type { Context } from '../runtime/implementation.ts';
import { otherCluster } from '../runtime/until.ts';
import { digestOf } from './adapter.ts';
import { adapters } from './adapters.ts';
import { isRefusal } from './attempts.ts';
import { isRecreated } from './loss.ts';

const SAMPLE_MS = 10_000;

/** Plugins refuse reads in many ways while their indices recover, so a refusal counts only after this many samples. */
const LASTING_SAMPLES = 3;

/** If OpenSearch does not answer, the rest of that type of object is skipped. */
async function compareObjects(gateway: Gateway, all: Probe[]) {
  const changed: Probe[] = [];
  const refused: Probe[] = [];
  const creationDates: Record<string, string> = {};
  for (const [type, ofType] of Map.groupBy(all, (probe) => probe.type)) {
    const lookup = adapters[type].lookup(gateway);
    for (const probe of ofType) {
      const [error, live] = await attemptAsync(() => lookup(probe.name));
      if (error && !isRefusal(error)) break;
      const found = live ?? undefined;
      if (error) refused.push(probe);
      else if (digestOf(probe, found) !== probe.mark || isRecreated(found, probe.createdAt)) changed.push(probe);
      else if (found?.createdAt && !probe.createdAt) creationDates[probe.ticket] = found.createdAt;
    }
  }
  return { changed, refused, creationDates };
}

const hasChanged = ({ key, mark }: SettingProbe, { persistent, transient }: ClusterSettings) =>
  markOf(persistent[key]) !== mark || (Object.hasOwn(transient, key) && markOf(transient[key]) !== mark);

const sameNodes = (one: NodeList, other: NodeList) => isEqual(omit(one, ['state_uuid']), omit(other, ['state_uuid']));

/**
 * Returns a function that takes one sample. An object that OpenSearch keeps refusing to return has drifted too, as when
 * its plugin is gone. The function throws while the cluster cannot be relied on to say what it holds.
 */
export function driftFinder({ gateway, cluster }: Pick<Context, 'gateway' | 'cluster'>) {
  let refusals = new Map<string, number>();
  let lastRead: { state: string; settings: ClusterSettings } | undefined;

  /** The manager sends all of its metadata to answer this, so it is asked only after the cluster state has changed. */
  async function compareSettings(all: SettingProbe[], { state_uuid: state }: NodeList) {
    if (all.length === 0) return [];
    const { settings } = (lastRead =
      lastRead?.state === state ? lastRead : { state, settings: await readSettings(gateway) });
    return all.filter((probe) => hasChanged(probe, settings));
  }

  return async (objects: Probe[], settings: SettingProbe[]) => {
    const earlier = refusals;
    refusals = new Map();
    const before = objects.length + settings.length > 0 ? await readState(gateway, nodeList) : undefined;
    if (!before || otherCluster({ cluster }, before.cluster_uuid)) return { drifted: [], creationDates: {} };
    const ofSettings = await compareSettings(settings, before);
    const { changed, refused, creationDates } = await compareObjects(gateway, objects);
    // A manager that has just started knows no index, template or setting until it has recovered the cluster state.
    const hasFindings = ofSettings.length + changed.length + refused.length > 0;
    if (hasFindings && !sameNodes(before, await readState(gateway, nodeList)))
      throw new Error('The nodes have changed.');
    if (refused.length > 0 && (await readHealth(gateway, TIMEOUTS)) !== 'red')
      refusals = new Map(refused.map(({ ticket }) => [ticket, (earlier.get(ticket) ?? 0) + 1]));
    const lasting = refused.filter(({ ticket }) => (refusals.get(ticket) ?? 0) >= LASTING_SAMPLES);
    const drifted = [
      ...[...changed, ...lasting].map(({ ticket, type, name }) => ({ ticket, what: `${lowerCase(type)} ${name}` })),
      ...ofSettings.map(({ ticket, key }) => ({ ticket, what: `setting ${key}` })),
    ];
    return { drifted, creationDates };
  };
}

/** Runs alongside the health sampling until the Job ends, and writes only when its findings change. */
export async function watchDrift(context: Context): Promise<never> {
  const { log, signal } = context;
  const find = driftFinder(context);
  const watched = (key: string): unknown => JSON.parse(context.watched(key) ?? '[]');
  let published = { tickets: [] as string[], creationDates: {} };
  for (;;) {
    await sleep(SAMPLE_MS, undefined, { signal });
    const [, found] = await attemptAsync(() =>
      find(probes.parse(watched(keys.watched)), settingProbes.parse(watched(keys.watchedSettings))),
    );
    if (!found) continue;
    const { drifted, creationDates } = found;
    const tickets = drifted.map(({ ticket }) => ticket);
    if (isEqual({ tickets, creationDates }, published)) continue;
    await context.publishDrift(tickets, creationDates);
    published = { tickets, creationDates };
    if (drifted.length > 0) log.info(`Changed: ${listed(drifted.map(({ what }) => what))}.`);
  }
}
