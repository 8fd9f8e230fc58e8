/** An API server's audit log. */
import { readFileSync } from 'node:fs';

/** The policy that records one user's writes and nothing else. */
export const writesOf = (user: string) => ({
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [{ level: 'Metadata', users: [user], verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] }],
});

/** Oldest first. */
export const readWrites = (file: string) =>
  readFileSync(file, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))
    .map(({ requestReceivedTimestamp, user, verb, objectRef }) => ({
      at: Date.parse(requestReceivedTimestamp),
      user: user.username,
      verb,
      ...objectRef,
    }));
