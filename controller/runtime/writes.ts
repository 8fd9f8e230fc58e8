import type { Kind, Kubernetes, Resource, Stored } from '../../shared/kubernetes/api.ts';
import type { Client } from '../../shared/kubernetes/client.ts';
import type { Following } from './follow.ts';
import type { Informers } from './informers.ts';
import type { Machines } from './machines.ts';

/** What a replica holds while it leads. */
export interface Leadership {
  client: Client;
  informers: Informers;
  following: Following;
  machines?: Machines;
  leading: () => boolean;
}

/** The client for controllers and services. It writes only while leading, and puts each write in the caches at once. */
export function trackWrites({ client, informers, following, leading }: Leadership): Kubernetes {
  function mustLead() {
    if (!leading()) throw new Error('This replica no longer holds the Lease, so it changes nothing.');
  }

  function record<T extends Resource>(kind: Kind<T>, object: Stored<T>) {
    informers.written(kind, object);
    following.written(kind, object.metadata);
    return object;
  }

  async function write<T extends Resource>(kind: Kind<T>, send: () => Promise<Stored<T>>) {
    mustLead();
    return record(kind, await send());
  }

  return {
    get: (kind, ref) => client.get(kind, ref),
    list: (kind, namespace, selectors) => client.list(kind, namespace, selectors),
    serves: (kind) => client.serves(kind),
    dryRun: (kind, object) => client.dryRun(kind, object),
    create: (kind, object) => write(kind, () => client.create(kind, object)),
    apply: (kind, object) => write(kind, () => client.apply(kind, object)),
    patch: (kind, ref, patch) => write(kind, () => client.patch(kind, ref, patch)),
    replace: (kind, object) => write(kind, () => client.replace(kind, object)),
    replaceStatus: (kind, object) => write(kind, () => client.replaceStatus(kind, object)),

    async delete(kind, ref, options) {
      mustLead();
      // The UID is read first, because after the delete the cache may already hold a new object of the same name.
      const cachedUid = informers.peek(kind, ref)?.metadata.uid;
      const deletion = await client.remove(kind, ref, options);
      if (deletion.terminating) return void record(kind, deletion.terminating);
      const uid = deletion.uid ?? cachedUid;
      if (uid) informers.deleted(kind, ref, uid);
      following.written(kind, ref);
    },
  };
}
