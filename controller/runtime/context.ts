import type { Logger } from 'winston';
import type { Kind, Kubernetes, Manifest, Ref, Resource, Stored } from '../../shared/kubernetes/api.ts';
import type { Client } from '../../shared/kubernetes/client.ts';
import type { Config, Named } from './config.ts';
import type { Summary } from './groups.ts';
import type { Machines } from './machines.ts';
import type { NodeLeases } from './node-leases.ts';

/**
 * Reads from the shared informers. It shows at once what this process has written through `Context.kubernetes`.
 * Of pods, Jobs and StatefulSets it holds only what `trim.ts` keeps.
 */
export interface Cache {
  get<T extends Resource>(kind: Kind<T>, ref: Required<Ref>): Stored<T> | undefined;
  /** It is slow in a large fleet for every kind but clusters, because it decompresses all objects. */
  list<T extends Resource>(kind: Kind<T>): Stored<T>[];
  /** Joins a summary of each cluster's objects. Every call for one purpose must pass the same function. */
  summarize<T extends Resource, R>(kind: Kind<T>, summary: Summary<Stored<T>, R>): R[];
  /** Whether the kind has been listed. If not, `whyUnknown` says whether there may be objects of it all the same. */
  has(kind: Kind<Resource>): boolean;
  /** Why the cache of the kind cannot be trusted, unless its CRD is missing or its controller is off. Absent in a preview. */
  whyUnknown?(kind: Kind<Resource>): string | undefined;
  /** The objects that carry one cluster's label or name it in `spec.opensearchCluster`, from an index. */
  ofCluster<T extends Resource>(kind: Kind<T>, cluster: Required<Ref>): Stored<T>[];
}

export interface Context {
  config: Config;
  /** The namespace that the operator is installed in. Absent in a preview. */
  ownNamespace?: string;
  log: Logger;
  kubernetes: Kubernetes;
  cache: Cache;
  /** Absent in an installation that may not read Nodes. */
  machines?: Pick<Machines, 'all' | 'isAwaited'>;
  /** Absent there too. */
  nodeLeases?: NodeLeases;
  /**
   * Applies an object that carries `clusterLabels`, unless the cached one already says the same, so that a cluster at
   * rest causes no write. Throws `NameTakenError` and changes nothing if an object of that name is not this cluster's.
   */
  ensure<T extends Resource>(kind: Kind<T>, object: Manifest<T>): Promise<Stored<T>>;
}

export interface ReconcileContext extends Context {
  /**
   * Reads a user's Secret or ConfigMap, and reconciles again when it appears, changes or is deleted. Only objects that
   * somebody follows are held in memory.
   */
  follow<T extends Resource>(kind: Kind<T>, ref: Required<Ref>): Promise<Stored<T> | undefined>;
  /**
   * Asks to start so many Jobs, and gives how many may start now. If that is fewer, the resource is reconciled again
   * when the rate limiter admits it. Absent in a preview, which starts none.
   */
  requestJobStarts?(wanted: number): number;
  /** Many reconciles of this resource have thrown in a row. */
  keepsFailing?: boolean;
  /** Nothing is known to have changed: a timer, or the start of this leader, has caused the reconcile. */
  isRevisit?: boolean;
}

/** A controller that another one runs, for kinds that name that one's resource in `spec.opensearchCluster`. */
export interface SubController extends Named {
  /** Cached whole. A change reconciles the resource that it names. One whose CRD is missing holds nothing up. */
  kinds: Kind<Resource>[];
}

export interface Controller extends Named {
  kind: Kind<Resource>;
  /** Kinds to cache, where labelled as managed by us. A change reconciles the resource that their cluster label names. */
  owns: Kind<Resource>[];
  /** Kinds that `follow` may be given. */
  follows: Kind<Resource>[];
  subControllers?: SubController[];
  /** The keys of the resources that no longer wait for others of their kind. It is asked whenever one has changed. */
  unblocked?(context: Context): string[];
  /** Never runs twice at once for one resource. A throw is retried with back-off. */
  reconcile(context: ReconcileContext, ref: Required<Ref>): Promise<{ againInMs?: number }>;
}

export interface Service extends Named {
  /** The kind that it looks after, which is cached before the first run. */
  kind: Kind<Resource>;
  /** Further kinds to cache, where labelled as managed by us. */
  owns: Kind<Resource>[];
  intervalMs: number;
  /** Asks for each summary that `run` reads, so that the cache makes them while it fills. */
  prepare?(cache: Cache): void;
  run(context: Context, signal: AbortSignal): Promise<void>;
}

export interface Installation {
  config: Config;
  log: Logger;
  client: Client;
  /** Its timeout is well below the Lease's duration. */
  leaseClient: Kubernetes;
  /** Of the Lease and the status ConfigMap. */
  namespace: string;
  controllers: Controller[];
  services: Service[];
}
