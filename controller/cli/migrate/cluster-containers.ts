/** The other operator ran a pool's own containers as their images' users. Here they run as the node's user. */
import type { ClusterSpec, PoolSpec } from '../../../shared/api/cluster/spec.ts';
import { VOLUME_PREFIX } from '../../../shared/api/cluster/general-spec.ts';
import type { Container } from '../../../shared/kubernetes/kinds.ts';
import { DATA_VOLUME } from '../../../shared/names.ts';
import { PREPARE_CONTAINER } from '../../workloads/render/reports.ts';
import type { Source } from './cluster-defaults.ts';
import { type Finding, note, type Path, refuse, set } from './finding.ts';

const ROOT_IMAGES = 'alpine amazonlinux bash busybox centos debian fedora rockylinux ubuntu'.split(' ');
const NEEDS_ROOT = /\b(chown|chgrp|sysctl|apt-get|apk|yum|dnf)\b/;

const imageName = (image: unknown) => /([^/:@]+)(:[^/@]*)?(@.*)?$/.exec(String(image))?.[1] ?? '';

/** `migrate` reads no image, so it goes by the image's name and by what the container does. */
function whyRoot({ image, command, args, securityContext }: Container) {
  if (ROOT_IMAGES.includes(imageName(image))) return `the image ${imageName(image)} runs as root`;
  if (securityContext?.privileged) return 'it is privileged';
  const program = NEEDS_ROOT.exec([command, args].flat().join(' '))?.[0];
  return program && `${program} needs root`;
}

function user({ general }: ClusterSpec, container: Container, at: Path): Finding[] {
  const own = container.securityContext;
  const { runAsUser, runAsGroup, runAsNonRoot } = { ...general.podSecurityContext, ...own };
  if (typeof own?.runAsUser === 'number' || runAsUser) return [];
  const isNodeImage = imageName(container.image) === 'opensearch' || container.image === general.image;
  if (runAsUser !== 0 && isNodeImage) return [];
  const field = [...at, 'securityContext', 'runAsUser'];
  const cause = runAsUser === 0 ? "the pod's user is root" : !runAsNonRoot && whyRoot(container);
  if (!cause) {
    const why = "the container ran as its image's user, and here it runs as 1000. If it needs another user, set this";
    return [note(field, why)];
  }
  const advice = runAsUser === 0 ? '' : '. Remove this line to run it as 1000, as a restricted namespace requires';
  return [
    set(field, 0, `the container ran as root, because ${cause}${advice}`),
    ...(runAsGroup === undefined ? [set([...at, 'securityContext', 'runAsGroup'], 0)] : []),
  ];
}

/** Kubernetes would refuse the pod for each of these. */
function refusals({ general }: ClusterSpec, { name, volumeMounts }: Container, at: Path): Finding[] {
  const volumes = [DATA_VOLUME, ...(general.additionalVolumes ?? []).map((volume) => volume.name)];
  const mounts = Array.isArray(volumeMounts) ? volumeMounts : [];
  return [
    ...(name === PREPARE_CONTAINER ? [refuse([...at, 'name'], "is that of the operator's own init container")] : []),
    ...mounts.flatMap((mount, index) => {
      const volume = String((mount as { name?: unknown } | null)?.name);
      if (volumes.includes(volume) || volume.startsWith(VOLUME_PREFIX)) return [];
      const why = `the pod has no volume ${JSON.stringify(volume)} here. Add it to general.additionalVolumes`;
      return refuse([...at, 'volumeMounts', index, 'name'], why);
    }),
  ];
}

const ofPool = (spec: ClusterSpec, pool: PoolSpec, at: Path) =>
  (['initContainers', 'sidecarContainers'] as const).flatMap((list) =>
    (pool[list] ?? []).flatMap((container, index) =>
      [refusals, user].flatMap((check) => check(spec, container, [...at, list, index])),
    ),
  );

export const clusterContainers = ({ spec }: Source) =>
  spec.nodePools.flatMap((pool, index) => ofPool(spec, pool, ['spec', 'nodePools', index]));
