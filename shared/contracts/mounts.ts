/** A mounted index is a searchable snapshot: warm nodes read its data from a repository at search time. */
import { compact } from 'es-toolkit';

export interface Mount {
  index: string;
  repository: string;
  snapshot: string;
}

export const MOUNT_SETTINGS = {
  repository: 'index.searchable_snapshot.repository',
  snapshot: 'index.searchable_snapshot.snapshot_id.name',
};

/** The mounted ones among these indices, whose settings have flat keys. */
export const mountsAmong = (indices: { name: string; settings: Record<string, unknown> }[]): Mount[] =>
  indices.flatMap(({ name, settings }) => {
    const [repository, snapshot] = [settings[MOUNT_SETTINGS.repository], settings[MOUNT_SETTINGS.snapshot]];
    return typeof repository === 'string' && typeof snapshot === 'string' ? { index: name, repository, snapshot } : [];
  });

const PLACE_SETTINGS = ['location', 'bucket', 'container', 'base_path'];

/** Where a repository keeps its files, such as `fs:/mnt/backups` or `s3:bucket/logs`. */
export function locationOf({ type, settings }: { type: string; settings: Record<string, unknown> }) {
  const parts = compact(PLACE_SETTINGS.map((key) => settings[key])).map(String);
  return `${type}:${parts.join('/').replace(/\/+/g, '/').replace(/\/$/, '')}`;
}
