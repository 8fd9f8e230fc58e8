import type { Kind, Manifest, Resource } from '../../../shared/kubernetes/api.ts';
import type { Secret } from '../../../shared/kubernetes/kinds.ts';

export type Ours = Manifest<Resource & { spec: Record<string, unknown> }>;

/** What `adopt` would apply for a running cluster. */
export interface Draft {
  /** It is absent if an obstacle keeps it from being written. */
  cluster?: Ours;
  objects: { kind: Kind<Resource>; manifest: Ours }[];
  /** Copies of certificates whose Secrets have another layout than `spec.security` takes. They are never printed. */
  secrets: Manifest<Secret>[];
  notes: string[];
  obstacles: string[];
}

export const CERTIFICATES = ['transport', 'http', 'admin'] as const;

export const copyName = (cluster: string, certificate: (typeof CERTIFICATES)[number]) =>
  `${cluster}-adopted-${certificate}`;
