/**
 * With the official image's logging, OpenSearch sends no deprecation warning to a client. It merges every
 * `log4j2.properties` below its config folder, so a copy gets one more, from an annotation of its pod.
 */
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { homeOf } from '../../workloads/render/inputs.ts';

const FILE = 'log4j2.properties';

export const LOGGING_ANNOTATION = {
  [FILE]: [
    'appender.reply.type = HeaderWarningAppender',
    'appender.reply.name = reply',
    'logger.deprecation.name = org.opensearch.deprecation',
    'logger.deprecation.level = info',
    'logger.deprecation.appenderRef.reply.ref = reply',
  ].join('\n'),
};

export const loggingVolume = (cluster: Cluster) => ({
  name: 'rehearsal-logging',
  path: `${homeOf(cluster)}/config/rehearsal/${FILE}`,
  subPath: FILE,
  projected: {
    sources: [{ downwardAPI: { items: [{ path: FILE, fieldRef: { fieldPath: `metadata.annotations['${FILE}']` } }] } }],
  },
});
