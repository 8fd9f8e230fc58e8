import { compact, isEqual, isSubset, mapValues, uniq } from 'es-toolkit';
import { SHARED } from './names.ts';
import { lastSafeTime } from './overlap.ts';
import { expiryOf } from './pem.ts';
import { type Certificates, type Credential, newStamp, type Slot, type SlotState } from './state.ts';

export const credentialsOf = ({ serving, next, retired }: SlotState) => compact([serving, next, ...retired]);

/** The CAs of a slot's retired, current and next certificates. An expired CA would crash a node, so it is left out. */
export function trustedCas(slot: SlotState, now: number) {
  const all = uniq(credentialsOf(slot).flatMap(({ cas }) => cas));
  const current = all.filter((ca) => now < expiryOf(ca));
  return current.length > 0 ? current : all;
}

export const trustedSubjects = (slot: SlotState) =>
  uniq(credentialsOf(slot).flatMap(({ subjects }) => subjects)).sort();

/** Whether every peer that accepts `known` also accepts `other`. */
const covers = (known: Credential, other: Credential) =>
  isSubset(known.cas, other.cas) && isSubset(known.subjects, other.subjects);

const identity = ({ id, cas, subjects }: Credential) => ({ id, cas, subjects });
const same = (one: Credential | undefined, other: Credential) => !!one && isEqual(identity(one), identity(other));
const identities = ({ slots }: Pick<Certificates, 'slots'>) =>
  mapValues(slots, ({ serving, next, retired }) => [[serving], compact([next]), retired].map((of) => of.map(identity)));

interface RotationInputs {
  now: number;
  /** When clients will have had time to read a new CA. */
  switchTime: (certificates: Certificates) => number | undefined;
  /** What to serve until then, for each slot that the old CA can still sign for. */
  meanwhile: Partial<Record<Slot, Credential>>;
  /** The stamp that a Job has last verified on the nodes. */
  verifiedStamp: string | undefined;
  formed: boolean;
  /** No node is running, so an immediate change breaks none and no Job could verify it. */
  idle: boolean;
  /** A linked cluster would refuse the wanted transport certificate. */
  awaitsPeers?: boolean;
}

/** Changing `perNode` renames the files, and nodes of the earlier revision still read the old ones. */
const mustStayTrusted = (old: Credential, wanted: Credential) =>
  !covers(wanted, old) || SHARED in old.leaves !== SHARED in wanted.leaves;

function serve({ serving, retired, dropped }: SlotState, wanted: Credential): SlotState {
  return { serving: wanted, retired: mustStayTrusted(serving, wanted) ? [...retired, serving] : retired, dropped };
}

const dropRetired = (slot: SlotState): SlotState => ({
  ...slot,
  retired: [],
  dropped: slot.retired.flatMap(({ leaves }) => Object.values(leaves).slice(0, 1)),
});

export const firstCertificates = (wanted: Record<Slot, Credential>, verified: boolean): Certificates => ({
  stamp: newStamp(),
  verified,
  slots: mapValues(wanted, (serving) => ({ serving, retired: [], dropped: [] })),
});

/** The certificates as they are once clients can read the CA of `target`. */
function announced(before: Certificates, target: Credential | undefined, now: number): Certificates {
  const { http } = before.slots;
  if (!target) return before;
  const sinceEarlier = isEqual(target.cas, http.next?.cas) ? before.announcedAt : now;
  const announcedAt = isSubset(http.serving.cas, target.cas) ? undefined : sinceEarlier;
  return { ...before, announcedAt, slots: { ...before.slots, http: { ...http, next: target } } };
}

const nodesAndPools = ({ leaves, generated }: Credential) => [...Object.keys(leaves), ...(generated?.pools ?? [])];

/** A node cannot join without its own certificate and its pool's names. */
const lacksNodes = (serving: Credential, target: Credential) =>
  !isSubset(nodesAndPools(serving), nodesAndPools(target));

/**
 * Moves the certificates one step toward `wanted`. Nodes serve a certificate at once if their peers already accept it.
 * Otherwise they first trust it, then serve it, and then stop trusting the old one; a Job checks every node before
 * each step. A slot that is absent from `wanted`, because its Secret is unusable, keeps its certificate.
 */
export function advanceCertificates(
  before: Certificates,
  wanted: Partial<Record<Slot, Credential>>,
  { now, switchTime, meanwhile, verifiedStamp, formed, idle, awaitsPeers }: RotationInputs,
): Certificates {
  const verified = before.verified || verifiedStamp === before.stamp;
  const pending = announced(before, wanted.http, now);
  // A cluster that sleeps or restarts has clients all the same.
  const hasClients = formed || before.announcedAt !== undefined;
  const isEarly = hasClients && now < (switchTime(pending) ?? now);
  const clientCas = pending.slots.http.next?.cas;

  /** The other slots change their CA together with HTTP, for remote clusters and to save restarts, if they can wait. */
  function waits(name: Slot, current: Credential, target: Credential) {
    if (name === 'transport' && awaitsPeers && !lacksNodes(current, target)) return true;
    if (!isEarly || name === 'http') return isEarly;
    const isEnding = !meanwhile[name] && now >= lastSafeTime(pending.announcedAt ?? now, current.notAfter);
    return isEqual(target.cas, clientCas) && !isEnding && !(name === 'transport' && lacksNodes(current, target));
  }

  const slots = mapValues(before.slots, (earlier, name): SlotState => {
    const slot = verified ? dropRetired(earlier) : earlier;
    const target = wanted[name];
    if (!target) return slot;
    const current = meanwhile[name] ?? slot.serving;
    const isSafe = idle || (verified && same(slot.next, target));
    const maySwitch = now >= current.notAfter || (isSafe && !waits(name, current, target));
    return covers(slot.serving, target) || maySwitch ? serve(slot, target) : { ...serve(slot, current), next: target };
  });

  const changed = !isEqual(identities({ slots }), identities(before));
  return {
    stamp: changed ? newStamp() : before.stamp,
    verified: verified && !changed,
    announcedAt: slots.http.next && pending.announcedAt,
    slots,
  };
}
