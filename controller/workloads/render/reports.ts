import { uniq } from 'es-toolkit';
import type { Pod } from '../../../shared/kubernetes/kinds.ts';
import { NODE_CONTAINER } from '../../../shared/names.ts';
import { shortened } from '../../../shared/reason.ts';

export const PREPARE_CONTAINER = 'prepare-node';

export function mmapDisabled(pod: Pod): boolean {
  const prepare = pod.status?.initContainerStatuses?.find(({ name }) => name === PREPARE_CONTAINER);
  return prepare?.state?.terminated?.message?.startsWith('MmapDisabled') ?? false;
}

function terminationMessage(pod: Pod) {
  const node = pod.status?.containerStatuses?.find(({ name }) => name === NODE_CONTAINER);
  return (node?.state?.terminated ?? node?.lastState?.terminated)?.message ?? '';
}

/** The newer OpenSearch version that wrote the pod's volume, if that is why the node last refused to start. */
export const newerVersionOnVolume = (pod: Pod) => /^VolumeHasNewerVersion (\S+)/.exec(terminationMessage(pod))?.[1];

/** OpenSearch's error lists every shard and Kubernetes keeps only the end of the log, so this matches its last line. */
export const lacksRoleForVolume = (pod: Pod) => terminationMessage(pod).includes("'opensearch-node repurpose'");

const MAX_CAUSE = 500;

const STACK_FRAME = /^\s+(at |\.\.\. \d+ more|<<<truncated)/;

/** Patterns for the lines that explain a crash, the most informative first. */
const CAUSE_PATTERNS = [
  /^(Cannot |\[\d+\]: )/,
  /^(Unrecognized |Invalid |Error occurred during)/,
  /^Likely root cause: /,
  /(Exception|Error)[:[]/,
  /ERROR(?!: OpenSearch did not exit normally)/,
];

/** The one or two lines of a crashed container's termination message that say why it crashed. */
export function crashCause(message: string): string {
  const lines = message.split('\n').filter((line) => line.trim() && !STACK_FRAME.test(line));
  const matching = CAUSE_PATTERNS.map((kind) => lines.filter((line) => kind.test(line))).find(
    (found) => found.length > 0,
  );
  const causes = uniq((matching ?? lines).map((line) => line.replace(/^(Caused by|Likely root cause): /, '').trim()));
  return shortened(causes.slice(-2).join(' '), MAX_CAUSE);
}
