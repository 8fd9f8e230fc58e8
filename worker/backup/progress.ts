import { counted } from '../../shared/reason.ts';

interface Share {
  done: number;
  total: number;
}

const mebibytes = (bytes: number) => (bytes / 2 ** 20).toFixed(1);

/** OpenSearch knows the size only of the shards that it has started to copy. */
export const describeProgress = (shards: Share, bytes: Share) =>
  `${shards.done} of ${counted(shards.total, 'shard')} done, ${mebibytes(bytes.done)} of ${mebibytes(bytes.total)} MiB copied of those begun`;
