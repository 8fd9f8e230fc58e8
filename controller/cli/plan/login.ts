import { compact } from 'es-toolkit';
import type { ClusterSpec } from '../../../shared/api/cluster/spec.ts';

/** What an edit of `spec.security.login` does that its fields do not show. */
export function loginNotes(before: ClusterSpec | undefined, after: ClusterSpec) {
  const [was, is] = [before?.security.login, after.security.login];
  return compact([
    is?.passwordLogin === false &&
      was?.passwordLogin !== false &&
      'OpenSearch will refuse the passwords of the admin and of every other internal user.',
    is?.oidc &&
      !was?.oidc &&
      'Members of a group named "admin" at the OpenID provider get the role all_access, unless you have replaced its mapping.',
  ]);
}
