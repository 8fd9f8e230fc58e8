import type { V1ObjectMeta } from '@kubernetes/client-node';

/** A client model type in its JSON form, in which times are strings. */
export type Plain<T> = T extends Date ? string : T extends object ? { [K in keyof T]: Plain<T[K]> } : T;

export interface Resource {
  apiVersion?: string;
  kind?: string;
  metadata?: Plain<V1ObjectMeta>;
}

/** An object to send. */
export type Manifest<T extends Resource> = T & { metadata: { name: string; namespace: string } };

/** An object that the API server has returned. */
export type Stored<T extends Resource> = T & {
  metadata: { name: string; namespace: string; uid: string; resourceVersion: string; creationTimestamp: string };
};

export interface Kind<T extends Resource> {
  apiVersion: string;
  kind: string;
  plural: string;
  /** This field is never set. It only carries the type. */
  type?: T;
}

/** `namespace` is absent for a cluster-scoped object. */
export interface Ref {
  name: string;
  namespace?: string;
}

export interface Preconditions {
  uid?: string;
  resourceVersion?: string;
}

export interface DeleteOptions extends Preconditions {
  orphan?: boolean;
  gracePeriodSeconds?: number;
}

export interface Selectors {
  labelSelector?: string;
  fieldSelector?: string;
}

/** An error reply from the API server, with the API server's message. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is ApiError =>
  error instanceof ApiError && statuses.includes(error.status);

/** For `catch`: gives `undefined` if the API server has answered with one of these codes, and throws any other error. */
export function ignoreStatus(...codes: number[]) {
  return (error: unknown): undefined => {
    if (!hasStatus(error, ...codes)) throw error;
  };
}

/** Uncached access in plain JSON. Every call has a deadline, and fills in `apiVersion` and `kind`. */
export interface Kubernetes {
  get<T extends Resource>(kind: Kind<T>, ref: Ref): Promise<Stored<T> | undefined>;
  list<T extends Resource>(kind: Kind<T>, namespace: string | undefined, selectors?: Selectors): Promise<Stored<T>[]>;
  /** Whether the API server has this kind. Anybody may ask, whereas a list is forbidden before it is found missing. */
  serves(kind: Kind<Resource>): Promise<boolean>;
  create<T extends Resource>(kind: Kind<T>, object: Manifest<T>): Promise<Stored<T>>;
  /** Forced server-side apply. A `resourceVersion` or `uid` in the object is a precondition. */
  apply<T extends Resource>(kind: Kind<T>, object: Manifest<T>): Promise<Stored<T>>;
  /** Throws what `apply` would, and changes nothing. */
  dryRun<T extends Resource>(kind: Kind<T>, object: Manifest<T>): Promise<void>;
  /** JSON merge patch. A `resourceVersion` or `uid` in the patch is a precondition. */
  patch<T extends Resource>(kind: Kind<T>, ref: Ref, patch: object): Promise<Stored<T>>;
  /** Compare-and-swap on the object's `resourceVersion`. */
  replace<T extends Resource>(kind: Kind<T>, object: Stored<T>): Promise<Stored<T>>;
  /** Compare-and-swap on the object's `resourceVersion`. */
  replaceStatus<T extends Resource>(kind: Kind<T>, object: Stored<T>): Promise<Stored<T>>;
  /** Also deletes dependents, unless `orphan` is set. Deleting a missing object is not an error. */
  delete<T extends Resource>(kind: Kind<T>, ref: Ref, options?: DeleteOptions): Promise<void>;
}
