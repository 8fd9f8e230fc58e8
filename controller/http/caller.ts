import type { V1SubjectAccessReview, V1TokenReview } from '@kubernetes/client-node';
import { isInexact, parseJsonNumbers } from '../../shared/exact-values.ts';
import { ApiError, type Kind, type Plain, type Resource } from '../../shared/kubernetes/api.ts';
import type { Call, Client } from '../../shared/kubernetes/client.ts';
import { defineKind } from '../../shared/kubernetes/kinds.ts';
import { OPERATOR } from '../../shared/names.ts';
import { tailOf, type TailLimits } from '../runtime/log-tail.ts';
import { Problem } from './problem.ts';

const tokenReviews = defineKind<Plain<V1TokenReview>>('authentication.k8s.io/v1', 'TokenReview', 'tokenreviews');
const accessReviews = defineKind<Plain<V1SubjectAccessReview>>(
  'authorization.k8s.io/v1',
  'SubjectAccessReview',
  'subjectaccessreviews',
);

export interface Access {
  verb: 'get' | 'list' | 'watch' | 'create' | 'patch' | 'delete';
  kind: Kind<Resource>;
  subresource?: string;
  /** Absent for all namespaces. */
  namespace?: string;
  name?: string;
}

export interface Caller {
  username: string;
  may(access: Access): Promise<boolean>;
  /** Sends with the caller's own token, so that admission policies and the audit log see the caller. */
  send(request: Call): Promise<string>;
  /** Like `send`, but returns only the reply's last lines. */
  tail(request: Call, limits: TailLimits): Promise<string>;
  /** Like `send`, but parses the reply, and makes the API server refuse unknown fields instead of dropping them. */
  write<T>(request: Call): Promise<T>;
}

const REASONS: Record<number, string | undefined> = {
  400: 'BadRequest',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  409: 'Conflict',
  410: 'Expired',
  422: 'Invalid',
};

function rethrowAsProblem(error: unknown): never {
  if (!(error instanceof ApiError)) throw error;
  throw new Problem(error.status, REASONS[error.status] ?? 'KubernetesRefused', error.message);
}

const { rawJSON } = JSON as unknown as { rawJSON: (source: string) => object };

/** Parses a reply that is passed on to the caller, keeping every digit of a long number. */
export const parseReply = (json: string) =>
  parseJsonNumbers(json, (source, value) => (isInexact(value) ? rawJSON(source) : value));

export const resourceOf = ({ kind, subresource }: Access) => [kind.plural, subresource].filter(Boolean).join('/');

export async function authorize(caller: Caller, access: Access) {
  if (await caller.may(access)) return;
  const { verb, name, namespace } = access;
  const what = `${resourceOf(access)}${name ? ` "${name}"` : ''}`;
  const where = namespace ? `in the namespace "${namespace}"` : 'in all namespaces';
  throw new Problem(403, 'Forbidden', `"${caller.username}" may not ${verb} ${what} ${where}.`);
}

/** No review is cached, so a token or permission that is revoked in Kubernetes stops working here at once. */
export async function authenticate(client: Client, authorization: string | undefined): Promise<Caller> {
  const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
  if (!token) throw new Problem(401, 'Unauthorized', 'Send a Kubernetes token as "Authorization: Bearer <token>".');
  const { status } = await client.review(tokenReviews, { spec: { token } });
  const { username, uid, groups, extra } = status?.user ?? {};
  if (!status?.authenticated || !username) {
    throw new Problem(401, 'Unauthorized', 'Kubernetes does not accept this token. It may have expired.');
  }
  const send = (request: Call) => client.sendAs(token, request).catch(rethrowAsProblem);
  return {
    username,
    send,
    tail: (request, limits) => tailOf(client.streamAs(token, request), limits).catch(rethrowAsProblem),
    async write<T>(request: Call) {
      const query = { fieldManager: `${OPERATOR}-api`, fieldValidation: 'Strict' };
      return parseReply(await send({ ...request, query })) as T;
    },
    async may({ kind, ...attributes }) {
      const [version, group = ''] = kind.apiVersion.split('/').reverse();
      const resourceAttributes = { ...attributes, group, version, resource: kind.plural };
      const spec = { user: username, uid, groups, extra, resourceAttributes };
      return (await client.review(accessReviews, { spec })).status?.allowed === true;
    },
  };
}
