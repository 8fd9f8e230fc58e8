import { expect } from 'chai';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { manifest } from './validation.ts';

const hosts = ['search.example.com'];
const balanced = { service: { type: 'LoadBalancer' } };
const proxied = { hosts, ingress: {} };
const security = { enabled: false };
const dashboards = { enable: true };
const networkPolicy = { enable: true };
const api = (exposure, rest = {}) => ({ expose: { api: exposure }, ...rest });
const issued = { annotations: { 'cert-manager.io/cluster-issuer': 'public' } };

const mistakes = {
  'a cluster without security': [api(balanced, { security }), /spec.expose: .*no security.*allowInsecure/],
  'a cluster whose HTTP port has no TLS': [
    api(proxied, { security: { tls: { http: { enabled: false } } } }),
    /spec.expose: .*no security/,
  ],
  'Dashboards of a cluster without security': [
    { security, dashboards, expose: { dashboards: proxied } },
    /spec.expose: .*no security/,
  ],
  'Dashboards on a port without TLS': [{ dashboards, expose: { dashboards: balanced } }, /service.type: .*plain text/],
  'Dashboards that is off': [{ expose: { dashboards: proxied } }, /expose.dashboards: .*needs dashboards.enable/],
  'hosts alone': [api({ hosts }), /expose.api: .*set service, ingress or route/],
  'an Ingress without hosts': [api({ ...balanced, ingress: {} }), /api.hosts: .*is needed/],
  'a node port without hosts': [api({ service: { type: 'NodePort' } }), /api.hosts: .*is needed/],
  'an address as the host of an Ingress': [api({ hosts: ['192.0.2.1'], ingress: {} }), /hosts: .*no IP address/],
  'a URL as a host': [api({ hosts: ['https://example.com'], ingress: {} }), /hosts\[0\]/],
  'a host twice': [api({ hosts: [...hosts, ...hosts], ingress: {} }), /hosts\[1\]: Duplicate/],
  'one host for both': [{ dashboards, expose: { api: proxied, dashboards: proxied } }, /need different hosts/],
  'source ranges that would limit nothing': [
    api({ ...proxied, service: { loadBalancerSourceRanges: ['192.0.2.0/24'] } }),
    /loadBalancerSourceRanges: .*without the type LoadBalancer/,
  ],
  'an empty list of source ranges, which would let in all': [
    api({ service: { type: 'LoadBalancer', loadBalancerSourceRanges: [] } }),
    /loadBalancerSourceRanges.*at least 1/,
  ],
  'cert-manager without a Secret of its own': [api({ hosts, ingress: issued }), /tlsSecretName: .*would overwrite/],
  'a route without a Gateway': [api({ hosts, route: {} }), /route.parentRefs: Required/],
  "the name of a pool's Service": [api(balanced, { pool: { component: 'external' } }), /expose.api: .*needs the name/],
  "the name of a pool's Service under a serviceName": [
    api(balanced, { name: 'logs-eu', general: { serviceName: 'logs' }, pool: { component: 'eu-external' } }),
    /expose.api: .*needs the name/,
  ],
  "the name of the cluster's Service": [
    api(balanced, { general: { serviceName: 'logs-external' } }),
    /expose.api: .*needs the name/,
  ],
  'a NetworkPolicy that keeps its default': [api(proxied, { networkPolicy }), /networkPolicy.clients: .*the proxy/],
  'a NetworkPolicy that keeps its default for Dashboards': [
    { dashboards, networkPolicy: { ...networkPolicy, clients: [] }, expose: { dashboards: proxied } },
    /networkPolicy.dashboardsClients: .*the proxy/,
  ],
};

const meant = {
  'a cluster without security': { security, expose: { api: balanced, allowInsecure: true } },
  'Dashboards on a port without TLS': { dashboards, expose: { dashboards: balanced, allowInsecure: true } },
  'Dashboards without TLS behind an Ingress': { dashboards, expose: { dashboards: proxied } },
  'cert-manager with a Secret': api({ hosts, ingress: { ...issued, tlsSecretName: 'public' } }),
  'a pool named external in a cluster that exposes nothing': { pool: { component: 'external' }, security, expose: {} },
};

export function describeExpose({ tryOut, refusal }) {
  for (const [mistake, [changes, message]] of Object.entries(mistakes)) {
    it(`is refused for ${mistake}`, async () => {
      expect(await refusal(tryOut(manifest(changes)))).to.match(message);
    });
  }
  for (const [what, changes] of Object.entries(meant)) {
    it(`is accepted for ${what}`, async () => {
      expect(clusterSpec.parse((await tryOut(manifest(changes))).spec).expose).to.eql(changes.expose);
    });
  }
}
