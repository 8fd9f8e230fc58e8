import { OPERATOR } from '../names.ts';
import { ApiError, ignoreStatus } from './api.ts';
import type { DeleteOptions, Kind, Kubernetes, Manifest, Ref, Resource, Selectors, Stored } from './api.ts';
import { loadKubeConfig, type Target, withoutCredentials } from './credentials.ts';
import { createTransport, type Request } from './transport.ts';

export interface Scope extends Selectors {
  namespace?: string;
  /** Makes the API server return only the objects' metadata. */
  metadataOnly?: boolean;
}

export interface Listing<T extends Resource> {
  items: Stored<T>[];
  resourceVersion: string;
}

export interface WatchEvent<T extends Resource> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: Stored<T>;
}

/** Holds the object while its grace period or finalizers are pending, and otherwise the deleted object's UID. */
export interface Deletion<T extends Resource> {
  terminating?: Stored<T>;
  uid?: string;
}

/** What caches and the HTTP API need beyond `Kubernetes`. */
export interface Client extends Kubernetes {
  /** The namespace of the pod, or of the kubeconfig's context. */
  namespace: string | undefined;
  /** Lists page by page. Every page has the list's `resourceVersion`. */
  pages<T extends Resource>(kind: Kind<T>, scope: Scope): AsyncIterable<Listing<T>>;
  /** Lists with a `resourceVersion`. `keep` trims each page, so the dropped fields are never in memory all at once. */
  listWithVersion<T extends Resource>(
    kind: Kind<T>,
    scope: Scope,
    keep?: (item: Stored<T>) => Stored<T>,
  ): Promise<Listing<T>>;
  /** Returns the `resourceVersion` from which a watch sees only future events. */
  currentVersion(kind: Kind<Resource>, scope: Scope): Promise<string>;
  /** The server ends the watch after `seconds`. If it does not, the connection is dead, and the watch throws. */
  watch<T extends Resource>(
    kind: Kind<T>,
    scope: Scope,
    options: { resourceVersion: string; seconds: number; signal: AbortSignal },
  ): AsyncIterable<WatchEvent<T>>;
  /** Like `delete`, but returns what happened to the object. */
  remove<T extends Resource>(kind: Kind<T>, ref: Ref, options?: DeleteOptions): Promise<Deletion<T>>;
  /** Sends a request with a caller's bearer token, and returns the reply's text. */
  sendAs(token: string, request: Call): Promise<string>;
  /** Like `sendAs`, for a reply that may be too long to hold. */
  streamAs(token: string, request: Call): AsyncIterable<string>;
  /** Posts a review, such as a TokenReview, which the API server answers without storing it. */
  review<T extends Resource>(kind: Kind<T>, question: T): Promise<T>;
}

export type Call = Omit<Request, 'timeoutMs'>;
type Page<T extends Resource> = { items: Stored<T>[]; metadata: { resourceVersion: string; continue?: string } };
type WatchError = { type: 'ERROR'; object: { code: number; message: string } };

const PAGE_SIZE = 250;
const WATCH_MARGIN = 1.2;

/** URL encoding leaves these three names unchanged, and each would address something other than one object. */
function segment(name: string) {
  if (['', '.', '..'].includes(name)) throw new Error(`"${name}" is not the name of a Kubernetes object.`);
  return encodeURIComponent(name);
}

const groupPath = ({ apiVersion }: Kind<Resource>) => `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;

export const collection = (kind: Kind<Resource>, namespace?: string) =>
  `${groupPath(kind)}${namespace === undefined ? '' : `/namespaces/${segment(namespace)}`}/${kind.plural}`;

export const pathOf = (kind: Kind<Resource>, ref: Ref) => `${collection(kind, ref.namespace)}/${segment(ref.name)}`;

const typed = <T extends object>({ apiVersion, kind }: Kind<Resource>, object: T) => ({ ...object, apiVersion, kind });

const read = (kind: Kind<Resource>, scope: Scope, partial: string, query: Request['query']): Call => ({
  method: 'GET',
  path: collection(kind, scope.namespace),
  query: { labelSelector: scope.labelSelector, fieldSelector: scope.fieldSelector, ...query },
  accept: scope.metadataOnly ? `application/json;as=${partial};g=meta.k8s.io;v=v1` : undefined,
});

const applying = (kind: Kind<Resource>, object: Manifest<Resource>, query = {}) =>
  ({
    method: 'PATCH',
    path: pathOf(kind, object.metadata),
    query: { force: true, ...query },
    contentType: 'application/apply-patch+yaml',
    body: typed(kind, object),
  }) as const;

/** Sends objects as plain JSON, because the library's typed clients drop fields that their models rename or lack. */
export function connect({ timeoutMs = 20_000, ...target }: Target & { timeoutMs?: number } = {}): Client {
  const credentials = loadKubeConfig(target);
  const exchange = createTransport(credentials);
  const relay = createTransport(withoutCredentials(credentials));

  const call = async <R>(request: Call) =>
    JSON.parse((await Array.fromAsync(exchange({ ...request, timeoutMs }))).join('')) as R;

  const write = <T extends Resource>(request: Call) =>
    call<Stored<T>>({ ...request, query: { fieldManager: OPERATOR, ...request.query } });

  const page = <T extends Resource>(kind: Kind<T>, scope: Scope, query: Request['query']) =>
    call<Page<T>>(read(kind, scope, 'PartialObjectMetadataList', query));

  const client: Client = {
    namespace: credentials.namespace,

    get: async <T extends Resource>(kind: Kind<T>, ref: Ref) =>
      call<Stored<T>>({ method: 'GET', path: pathOf(kind, ref) }).catch(ignoreStatus(404)),

    list: async (kind, namespace, selectors) => (await client.listWithVersion(kind, { namespace, ...selectors })).items,

    async serves(kind) {
      const found = call<{ resources: { name: string }[] }>({ method: 'GET', path: groupPath(kind) });
      return !!(await found.catch(ignoreStatus(404)))?.resources.some(({ name }) => name === kind.plural);
    },

    create: async (kind, object) =>
      write({ method: 'POST', path: collection(kind, object.metadata.namespace), body: typed(kind, object) }),

    apply: async (kind, object) => write(applying(kind, object)),

    dryRun: async (kind, object) => void (await write(applying(kind, object, { dryRun: 'All' }))),

    patch: async (kind, ref, body) =>
      write({ method: 'PATCH', path: pathOf(kind, ref), contentType: 'application/merge-patch+json', body }),

    replace: async (kind, object) =>
      write({ method: 'PUT', path: pathOf(kind, object.metadata), body: typed(kind, object) }),

    replaceStatus: async (kind, object) =>
      write({ method: 'PUT', path: `${pathOf(kind, object.metadata)}/status`, body: typed(kind, object) }),

    async delete(kind, ref, options) {
      await client.remove(kind, ref, options);
    },

    async remove<T extends Resource>(kind: Kind<T>, ref: Ref, options: DeleteOptions = {}) {
      const { orphan, gracePeriodSeconds, uid, resourceVersion } = options;
      const reply = await call<Stored<T> & { details?: { uid?: string } }>({
        method: 'DELETE',
        path: pathOf(kind, ref),
        body: {
          propagationPolicy: orphan ? 'Orphan' : 'Background',
          gracePeriodSeconds,
          preconditions: { uid, resourceVersion },
        },
      }).catch(ignoreStatus(404));
      if (!reply || reply.kind === 'Status') return { uid: reply?.details?.uid };
      const { finalizers, deletionGracePeriodSeconds } = reply.metadata;
      return finalizers?.length || deletionGracePeriodSeconds ? { terminating: reply } : { uid: reply.metadata.uid };
    },

    async *pages<T extends Resource>(kind: Kind<T>, scope: Scope) {
      let next: string | undefined;
      do {
        const { items, metadata }: Page<T> = await page(kind, scope, { limit: PAGE_SIZE, continue: next });
        yield { items: items.map((item) => typed(kind, item)), resourceVersion: metadata.resourceVersion };
        next = metadata.continue;
      } while (next);
    },

    async listWithVersion<T extends Resource>(kind: Kind<T>, scope: Scope, keep = (item: Stored<T>) => item) {
      const listing: Listing<T> = { items: [], resourceVersion: '' };
      for await (const { items, resourceVersion } of client.pages(kind, scope)) {
        listing.items.push(...items.map((item) => keep(item)));
        listing.resourceVersion = resourceVersion;
      }
      return listing;
    },

    sendAs: async (token, request) => (await Array.fromAsync(relay({ ...request, token, timeoutMs }))).join(''),

    streamAs: (token, request) => relay({ ...request, token, timeoutMs }),

    review: async (kind, question) => call({ method: 'POST', path: collection(kind), body: typed(kind, question) }),

    currentVersion: async (kind, scope) => (await page(kind, scope, { limit: 1 })).metadata.resourceVersion,

    async *watch<T extends Resource>(
      kind: Kind<T>,
      scope: Scope,
      { resourceVersion, seconds, signal }: Parameters<Client['watch']>[2],
    ) {
      const query = { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds: seconds };
      const request = read(kind, scope, 'PartialObjectMetadata', query);
      let unfinished = '';
      for await (const chunk of exchange({ ...request, signal, timeoutMs: seconds * 1000 * WATCH_MARGIN })) {
        const lines = (unfinished + chunk).split('\n');
        unfinished = lines.pop() ?? '';
        for (const line of lines) {
          const event = JSON.parse(line) as WatchEvent<T> | WatchError;
          if (event.type === 'ERROR') throw new ApiError(event.object.code, event.object.message);
          yield event;
        }
      }
    },
  };
  return client;
}
