import type { Rule } from '../validation.ts';
import { TRANSPORT_PORT } from './general-spec.ts';
import { DEFAULT_GRPC_PORT } from './grpc-spec.ts';
import { isOff } from './security-spec.ts';

const unlessOff = (path: string, rule: string) => `!self.spec.${path}.?enable.orValue(false) || ${rule}`;

const olderThan3 = (minor: number) => `self.spec.general.version.matches('^(2|3[.][0-${minor - 1}])[.]')`;
const PORT = 'self.spec.general.grpc.port';
const GRPC_PORT = `!has(${PORT}) ? ${DEFAULT_GRPC_PORT} : type(${PORT}) == int ? int(${PORT}) : int(${PORT}.split('-')[0])`;

const LOGIN = 'self.spec.security.?login';

const EXPOSED = 'self.spec.?expose.?dashboards';
const HAS_DECLARED_URL = `${EXPOSED}.?hosts.hasValue() && (${EXPOSED}.?ingress.hasValue() || ${EXPOSED}.?route.hasValue() || ${EXPOSED}.?service.?type.orValue('') != 'NodePort')`;

const needsPasswords = (path: string, who: string, advice = ''): Rule => ({
  rule: unlessOff(path, `${LOGIN}.?passwordLogin.orValue(true)`),
  message: `cannot be false while ${who} is enabled, because its own account logs in with a password${advice}`,
  fieldPath: '.spec.security.login.passwordLogin',
});

/** The rules that Dashboards, monitoring, gRPC and NetworkPolicies impose on the rest of the resource. */
export const featureRules: Rule[] = [
  {
    rule: unlessOff('?dashboards', "!self.spec.nodePools.exists(pool, pool.component == 'dashboards')"),
    message: 'a component cannot be named dashboards while Dashboards has the Service of that name',
    fieldPath: '.spec.nodePools',
  },
  {
    rule: unlessOff('?dashboards', "size(self.spec.general.?serviceName.orValue('')) <= 52"),
    message: '<serviceName>-dashboards names a Service and may have at most 63 characters',
    fieldPath: '.spec.general.serviceName',
  },
  {
    rule: unlessOff('?dashboards', `!${LOGIN}.?oidc.hasValue() || ${LOGIN}.?oidc.?clientSecretFrom.hasValue()`),
    message: 'is needed while Dashboards is enabled',
    fieldPath: '.spec.security.login.oidc.clientSecretFrom',
  },
  {
    rule: unlessOff(
      '?dashboards',
      `!${LOGIN}.?oidc.hasValue() || ${LOGIN}.?oidc.?dashboardsUrl.hasValue() || ${HAS_DECLARED_URL}`,
    ),
    message: 'is needed while Dashboards is enabled, unless expose.dashboards has hosts, and more than a node port',
    fieldPath: '.spec.security.login.oidc.dashboardsUrl',
  },
  needsPasswords(
    '?dashboards',
    'Dashboards',
    ': to hide only its form, set opensearch_security.auth.type to openid in dashboards.additionalConfig',
  ),
  needsPasswords('general.?monitoring', 'monitoring'),
  {
    rule: unlessOff('general.?grpc', `!${olderThan3(2)}`),
    message: 'needs OpenSearch 3.2.0 or later',
    fieldPath: '.spec.general.grpc',
  },
  {
    rule: unlessOff('general.?grpc', `!${olderThan3(5)} || ${isOff('self.spec.security')}`),
    message: 'needs OpenSearch 3.5.0 or later beside security, because earlier versions authenticate no gRPC call',
    fieldPath: '.spec.general.grpc',
  },
  {
    rule: unlessOff(
      'general.?grpc',
      `[${GRPC_PORT}].all(port, port >= 1024 && port <= 65535 && port != ${TRANSPORT_PORT} && port != self.spec.general.httpPort)`,
    ),
    message: 'must be from 1024 to 65535, and neither the HTTP nor the transport port',
    fieldPath: '.spec.general.grpc.port',
  },
  {
    rule: unlessOff('?networkPolicy', '!self.spec.general.?hostNetwork.orValue(false)'),
    message: "cannot select pods on the host's network: unset general.hostNetwork",
    fieldPath: '.spec.networkPolicy',
  },
];
