/** The real manager around toy parts. Each Widget gets a ConfigMap with its size and the state of a followed Secret. */
import { runCommand } from '../../../controller/manager/command.ts';
import { configMaps, secrets } from '../../../shared/kubernetes/kinds.ts';
import { clusterLabels } from '../../../shared/names.ts';
import { gadgets, widgets } from './widgets.ts';

const controllerOf = (kind) => ({
  name: kind.plural,
  kind,
  owns: [configMaps],
  follows: [secrets],
  async reconcile({ cache, ensure, follow, log }, ref) {
    const { spec } = cache.get(kind, ref) ?? {};
    if (!spec) return {};
    if (spec.hang) await new Promise(() => {});
    if (spec.fail) throw new Error('this widget is broken');
    const secret = await follow(secrets, ref);
    const data = { size: String(spec.size), secret: secret ? 'present' : 'absent' };
    await ensure(configMaps, { metadata: { ...ref, labels: clusterLabels(ref.name) }, data });
    log.info(`reconciled ${ref.name} at size ${spec.size}`);
    return {};
  },
});

const auditor = {
  name: 'auditor',
  kind: widgets,
  owns: [],
  intervalMs: 100,
  async run({ cache }) {
    if (cache.list(widgets).some(({ spec }) => spec.fail)) throw new Error('found a broken widget');
  },
};

const idler = { name: 'idler', kind: widgets, owns: [], intervalMs: 100, async run() {} };

await runCommand({ controllers: [controllerOf(widgets), controllerOf(gadgets)], services: [auditor, idler] });
