import { markingFailure } from '../backup/mark-failed.ts';
import type { Implementations } from '../runtime/implementation.ts';
import { adopt } from './adopt.ts';
import { catalogue, discard } from './catalogue.ts';
import { certificates } from './certificates.ts';
import { drain, restart } from './disruption.ts';
import { drill, measure } from './drill.ts';
import { join, settle } from './membership.ts';
import { merge } from './merge.ts';
import { objects } from './objects.ts';
import { observe } from './observe.ts';
import { preflight } from './preflight.ts';
import { prune } from './prune.ts';
import { rehearse } from './rehearse.ts';
import { reopen } from './reopen.ts';
import { repositories } from './repositories.ts';
import { restore, seed } from './restore.ts';
import { security } from './security.ts';
import { settings } from './settings.ts';
import { diagnose, retry } from './shards.ts';
import { snapshot } from './snapshot.ts';
import { follow, promote } from './standby.ts';
import { tidy, verify } from './verify.ts';

export const implementations: Implementations = {
  adopt,
  catalogue,
  certificates,
  diagnose,
  discard,
  drain,
  drill,
  follow,
  join,
  measure,
  merge,
  objects,
  observe,
  preflight,
  promote,
  prune,
  rehearse,
  reopen,
  repositories,
  restart,
  restore,
  retry,
  security,
  seed,
  settings,
  settle,
  snapshot,
  tidy,
  verify: markingFailure(verify),
};
