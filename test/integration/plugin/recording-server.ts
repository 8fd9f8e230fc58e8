/** Stands in for any number of API servers, each under a path of its own, and notes who asks for what. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { run } from '../../harness/process.ts';

/** Enough discovery for `kubectl get configmaps`. */
const DISCOVERY = {
  '/api': { kind: 'APIVersions', versions: ['v1'] },
  '/apis': { kind: 'APIGroupList', groups: [] },
  '/api/v1': {
    kind: 'APIResourceList',
    groupVersion: 'v1',
    resources: [{ name: 'configmaps', kind: 'ConfigMap', namespaced: true, verbs: ['list'] }],
  },
};

export async function startRecordingServer(folder) {
  const [keyFile, caFile] = [join(folder, 'server.key'), join(folder, 'server.crt')];
  await run('openssl', [
    ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock'.split(' '),
    ...['-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', keyFile, '-out', caFile],
  ]);
  const lists = [];

  function answer(request, response) {
    const [, server, path] = /^\/([^/]*)([^?]*)/.exec(request.url);
    const [, namespace, plural] = /\/namespaces\/([^/]+)\/(\w+)$/.exec(path) ?? [];
    const { authorization, 'impersonate-user': as, 'impersonate-group': groups } = request.headers;
    if (plural) lists.push({ plural, server, namespace, authorization, as, groups });
    response.setHeader('content-type', 'application/json');
    response.end(
      JSON.stringify(DISCOVERY[path] ?? { apiVersion: 'v1', kind: 'ConfigMapList', metadata: {}, items: [] }),
    );
  }
  const secure = https.createServer({ key: readFileSync(keyFile), cert: readFileSync(caFile) }, answer);
  const plain = http.createServer(answer);
  await Promise.all([secure, plain].map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));

  return {
    port: secure.address().port,
    cluster: (name) => ({
      server: `https://127.0.0.1:${secure.address().port}/${name}`,
      'certificate-authority': caFile,
    }),
    plainCluster: (name) => ({ server: `http://127.0.0.1:${plain.address().port}/${name}` }),
    /** Where a kind was listed, and as whom, since the last call. */
    take(kind) {
      const taken = lists.filter(({ plural }) => plural === kind);
      for (const one of taken) lists.splice(lists.indexOf(one), 1);
      return taken.map(({ server, namespace, authorization, as, groups }) => ({
        server,
        namespace,
        authorization,
        as,
        groups,
      }));
    },
    stop: () => [secure, plain].forEach((server) => server.close().closeAllConnections()),
  };
}
