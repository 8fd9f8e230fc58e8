import { describeEvictions } from './keeping-data/evictions.ts';
import { describeFingerprints } from './keeping-data/fingerprints.ts';
import { runController } from './keeping-data/given.ts';
import { describeHosts } from './keeping-data/hosts.ts';
import { describeLocalVolumes } from './keeping-data/local-volumes.ts';
import { describeMachines } from './keeping-data/machines.ts';
import { describeNewClaims } from './keeping-data/new-claims.ts';

describe('keeping data', function () {
  this.timeout(180_000);
  runController();

  describe('closing the budgets before a disruption', describeEvictions);
  describe('a pool with a local volume', describeLocalVolumes);
  describe('a pod on a hostPath', describeHosts);
  describe('the informer of Nodes', describeMachines);
  describe('a claim that is to replace another', describeNewClaims);
  describe("the fingerprints in the release's revisions", describeFingerprints);
});
