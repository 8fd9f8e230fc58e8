import major from 'semver/functions/major.js';

/** The role of the nodes that serve mounted indices. From 3.0, `search` is the role for search replicas. */
export const warmRoleOf = (version: string) => (major(version) < 3 ? 'search' : 'warm');

export const hasWarmRole = (roles: string[], version: string) => roles.includes(warmRoleOf(version));
