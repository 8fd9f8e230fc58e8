import type { V1Probe } from '@kubernetes/client-node';
import { pickBy } from 'es-toolkit';
import type { PoolSpec } from '../../../shared/api/cluster/spec.ts';
import { given, type PodInputs } from './inputs.ts';

type Overrides = NonNullable<PoolSpec['probes']>['readiness'];

const listens = (port: string): V1Probe => ({ tcpSocket: { port } });

/** A node answers both paths by itself, without credentials and even without an elected manager. */
function readinessCheck(inputs: PodInputs): V1Probe {
  if (!inputs.security.enabled) return { httpGet: { port: 'http', path: '/' } };
  const clientAuth = given(inputs, 'plugins.security.ssl.http.clientauth_mode');
  // The kubelet has no client certificate, and a mode that only the pod can read may require one.
  if (clientAuth && !/^optional$/i.test(String(clientAuth.value))) return listens('http');
  return { httpGet: { port: 'http', path: '/_plugins/_security/health', scheme: 'HTTPS' } };
}

const probe = (check: V1Probe, timing: V1Probe, { command, ...overrides }: Overrides = {}): V1Probe => ({
  ...(command?.length ? { exec: { command } } : check),
  timeoutSeconds: 5,
  ...timing,
  ...pickBy(overrides, Boolean),
});

/** A node opens its ports even without a manager, so the startup and liveness probes check only the ports. */
export function renderProbes(inputs: PodInputs) {
  const { startup, liveness, readiness } = inputs.pool.probes ?? {};
  // A pool that gives a threshold has chosen it for a period of 2 s. A hung node takes the whole timeout for each failure.
  const timing = { periodSeconds: readiness?.failureThreshold ? 2 : 1, failureThreshold: 5 };
  return {
    startupProbe: probe(listens('http'), { periodSeconds: 1, failureThreshold: 600 }, startup),
    livenessProbe: probe(listens('transport'), { periodSeconds: 10, failureThreshold: 6 }, liveness),
    readinessProbe: probe(readinessCheck(inputs), timing, readiness),
  };
}
