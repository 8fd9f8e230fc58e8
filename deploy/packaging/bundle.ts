/** The OperatorHub bundle, in the format registry+v1. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import project from '../../package.json' with { type: 'json' };
import { OPERATOR } from '../../shared/names.ts';
import { installOf } from './bundle-install.ts';
import { type Crd, examplesOf, ownedKinds } from './bundle-kinds.ts';
import { OLDEST_KUBERNETES } from './chart-files.ts';
import { kustomize, objectsIn, ofKind, toYaml } from './manifests.ts';
import { type Catalogue, ICON_TYPES } from './options.ts';
import type { Part } from './record.ts';

export interface Bundled extends Catalogue {
  source: string;
  version: string;
  committedAt: string;
  /** Each with its digest. */
  images: Record<Part, string>;
}

const DESCRIPTION = `Runs OpenSearch clusters, with their backups, users and indices.

- Before the operator stops a node, it checks that the cluster can spare that node.
- Each action is a Kubernetes Job with a name, a log and a result, and every wait says why.
- A node that cannot start is rolled back.

When it starts, the operator installs admission policies that protect its CRDs and clusters from deletion. They stay
when you uninstall it.
`;

function manifestsOf(given: Bundled) {
  const { source, version, images, repository, provider, icon, replaces } = given;
  const built = (folder: string) => objectsIn(kustomize(join(source, folder)));
  const { strategy, others } = installOf(built('deploy'), built('deploy/single-namespace'));
  const crds = ofKind<Crd>(others, 'CustomResourceDefinition');
  const clusterServiceVersion = {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: {
      name: `${OPERATOR}.v${version}`,
      annotations: {
        'alm-examples': JSON.stringify(examplesOf(crds, source), null, 2),
        capabilities: 'Full Lifecycle',
        categories: 'Database,Logging & Tracing',
        containerImage: images.controller,
        createdAt: given.committedAt,
        description: project.description,
        'olm.skipRange': `<${version}`,
        'operatorframework.io/suggested-namespace': 'opensearch-operator',
        repository,
        support: provider,
      },
    },
    spec: {
      displayName: 'OpenSearch Job Operator',
      description: DESCRIPTION,
      keywords: ['opensearch', 'search', 'database', 'logging'],
      version,
      replaces: replaces && `${OPERATOR}.v${replaces}`,
      minKubeVersion: OLDEST_KUBERNETES,
      provider: provider && { name: provider },
      maintainers: given.maintainer,
      links: repository && [{ name: 'Source', url: repository }],
      icon: icon && [{ base64data: readFileSync(icon, 'base64'), mediatype: ICON_TYPES[extname(icon)] }],
      installModes: ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'].map((type) => ({
        type,
        supported: true,
      })),
      relatedImages: Object.entries(images).map(([name, image]) => ({ name, image })),
      customresourcedefinitions: { owned: ownedKinds(crds) },
      install: { strategy: 'deployment', spec: strategy },
    },
  };
  return [clusterServiceVersion, ...others];
}

export function writeBundle(folder: string, given: Bundled) {
  const fields = {
    'mediatype.v1': 'registry+v1',
    'manifests.v1': 'manifests/',
    'metadata.v1': 'metadata/',
    'package.v1': OPERATOR,
    'channels.v1': given.channel,
    'channel.default.v1': given.channel,
  };
  const labels = Object.entries(fields).map(([key, value]) => [`operators.operatorframework.io.bundle.${key}`, value]);
  const dockerfile = [
    'FROM scratch',
    ...labels.map((label) => `LABEL ${label.join('=')}`),
    'COPY manifests /manifests/',
    'COPY metadata /metadata/',
  ];
  function write(file: string, text: string) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text);
  }
  write('Dockerfile', `${dockerfile.join('\n')}\n`);
  write('metadata/annotations.yaml', toYaml({ annotations: Object.fromEntries(labels) as object }));
  for (const object of manifestsOf(given))
    write(`manifests/${object.metadata.name}.${object.kind.toLowerCase()}.yaml`, toYaml(object));
}
