/** Runs inside the sandbox, and prints its rows as JSON. Each run is one cluster's life, with no other cluster running. */
import { mapValues } from 'es-toolkit';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { pods } from '../../../shared/kubernetes/kinds.ts';
import { createNamespace, kubectl } from '../../harness/kubernetes.ts';
import { alternate, excess, figure, progress, ratio, type Row } from '../figures.ts';
import { bare } from './bare.ts';
import { copyObjects, floorAt } from './floor.ts';
import { lifeAt } from './life.ts';
import { applyObjects, OBJECTS, putObjects } from './objects.ts';
import { operatorAt } from './operator.ts';
import { timeRoles } from './roles.ts';
import { NODES, siteAt, when, type Site } from './site.ts';

const roles = { operator: [], floor: [] };

/** The script needs minutes for the declared objects, so only the first pair has them. */
const OBJECT_PAIRS = 1;

const sides = {
  async floor(site: Site, pair: number) {
    const life = lifeAt(site, floorAt(site, await copyObjects(site.namespace)));
    const run = { ...(await life.form()), ...(await life.withData()) };
    return { ...run, objects: pair < OBJECT_PAIRS ? await life.declare(putObjects) : undefined };
  },
  async operator(site: Site, pair: number) {
    const life = lifeAt(site, operatorAt(site));
    const run = { ...(await life.form()), ...(await life.withData()) };
    for (const [side, seconds] of Object.entries(await timeRoles(site))) roles[side].push(...seconds);
    return { ...run, objects: pair < OBJECT_PAIRS ? await life.declare(applyObjects) : undefined };
  },
  async empty(site: Site) {
    const life = lifeAt(site, operatorAt(site));
    return { ...(await life.form()), ...(await life.empty()) };
  },
  async bare(site: Site) {
    const life = lifeAt(site, floorAt(site, bare(await copyObjects(site.namespace), site.namespace)));
    return { ...(await life.form()), ...(await life.empty()) };
  },
};

async function inNamespace<T>(namespace: string, work: (site: Site) => Promise<T>) {
  await createNamespace(namespace);
  await kubectl(['wait', '--for=create', 'serviceaccount/default', '-n', namespace]);
  const result = await work(siteAt(namespace));
  progress(`${namespace}: ${JSON.stringify(result, (_, value) => value?.toFixed?.(1) ?? value)}`);
  await kubectl(['delete', `${clusters.plural},statefulsets`, '--all', '-n', namespace]);
  await kubectl(['delete', 'pods', '--all', '--grace-period=1', '--wait=false', '-n', namespace]);
  await when(pods, { namespace }, ({ length }) => length === 0);
  await kubectl(['delete', 'namespace', namespace], { timeoutMs: 300_000 });
  return result;
}

const runs = await alternate(
  Number(process.argv[2]),
  mapValues(sides, (live, side) => (pair: number) => inNamespace(`${side}-${pair}`, (site) => live(site, pair))),
);

const of = (side: string, key: string) => runs[side].flatMap((run) => run[key] ?? []);
const both = (key: string) => ({ operator: of('operator', key), floor: of('floor', key) });
const againstBare = (key: string) => ({ operator: of('empty', key), floor: of('bare', key) });
const rows: Row[] = [
  { work: 'Apply to first authenticated write, 3 secured nodes', ...ratio('s', both('firstWrite')), target: 1.05 },
  { work: 'Rolling restart of 3 nodes with data', ...ratio('s', both('restart')), target: 1.05 },
  { work: 'Jobs in that restart', result: figure('', ...of('operator', 'restartJobs')), target: NODES + 2 },
  { work: 'Bare floor: apply to Ready and green', ...ratio('s', againstBare('ready')), target: 1.1 },
  { work: 'Bare floor: rolling restart with an empty index', ...ratio('s', againstBare('emptyRestart')), target: 1.1 },
  { work: 'Scale down by one node', ...excess('s', both('shrink')), target: 3 },
  { work: 'Data on that node', ...ratio('MB', both('held')) },
  { work: 'A role until Ready, against a bare Job until Complete', ...ratio('s', roles), target: 1 },
  { work: `${OBJECTS.toLocaleString('en')} declared objects until Ready`, ...ratio('s', both('objects')), target: 1.5 },
];
process.stdout.write(JSON.stringify(rows), () => process.exit());
