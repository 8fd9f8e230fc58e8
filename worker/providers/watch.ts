/** Tries the providers of `spec.security.login`, each only as often as it needs to. */
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { compact, isEqual } from 'es-toolkit';
import { MINUTE_MS } from '../../shared/checks/check.ts';
import type { Connection } from '../../shared/contracts/jobs/protocol.ts';
import {
  type LdapProvider,
  type OidcProvider,
  type Providers,
  providers,
  PROVIDERS_FILE,
} from '../../shared/contracts/jobs/providers.ts';
import { parseJson } from '../../shared/json.ts';
import { Fault } from './fault.ts';
import { checkFilters, checkServer } from './ldap.ts';
import { checkClient, checkIssuer } from './oidc.ts';

/** How long the outcome of a try stands, unless the provider's settings change. */
const STANDS_MS = { passed: MINUTE_MS, failed: 20_000, refused: 10 * MINUTE_MS };

/** Each check of the client is a failed login in the provider's log. */
const CLIENT_MS = 60 * MINUTE_MS;

type Pace = (ms: number) => number;

function readProviders(tls: Connection['tls']): Providers | undefined {
  const file = tls && join(dirname(tls.key), PROVIDERS_FILE);
  return file && existsSync(file) ? parseJson(providers, readFileSync(file, 'utf8')) : {};
}

async function faultsOf(checks: (() => Promise<void> | void)[]) {
  const outcomes = await Promise.allSettled(checks.map(async (check) => check()));
  return outcomes.flatMap((outcome) => {
    if (outcome.status === 'fulfilled') return [];
    if (outcome.reason instanceof Fault) return [outcome.reason];
    throw outcome.reason;
  });
}

function throttled<Provider>(title: string, check: (provider: Provider, pace: Pace) => Promise<Fault[]>) {
  let last: { provider: Provider; until: number; faults: Fault[] } | undefined;
  return async (provider: Provider | undefined, pace: Pace) => {
    if (!provider) return undefined;
    if (!last || !isEqual(last.provider, provider) || Date.now() >= last.until) {
      const faults = await check(provider, pace);
      const outcome = faults.some(({ isRefusal }) => isRefusal) ? 'refused' : faults.length > 0 ? 'failed' : 'passed';
      last = { provider, faults, until: Date.now() + pace(STANDS_MS[outcome]) };
    }
    return last.faults.length > 0 ? `${title}: ${last.faults.map(({ message }) => message).join('; ')}.` : undefined;
  };
}

/** Returns a function that gives one sentence for each provider that has a fault, or `undefined` if it cannot tell. */
export function providerWatch(tls: Connection['tls']) {
  let accepted: { provider: OidcProvider; at: number } | undefined;
  const oidc = throttled<OidcProvider>('spec.security.login.oidc', (provider, pace) =>
    faultsOf([
      async () => {
        const tokenEndpoint = await checkIssuer(provider);
        if (accepted && isEqual(accepted.provider, provider) && Date.now() - accepted.at < pace(CLIENT_MS)) return;
        await checkClient(provider, tokenEndpoint);
        accepted = { provider, at: Date.now() };
      },
    ]),
  );
  const ldap = throttled<LdapProvider>('spec.security.login.ldap', async (provider) => {
    const ofFilters = await faultsOf([() => checkFilters(provider)]);
    return ofFilters.length > 0 ? ofFilters : faultsOf(provider.urls.map((url) => () => checkServer(provider, url)));
  });
  return async (pace: Pace) => {
    const given = readProviders(tls);
    return given && compact(await Promise.all([oidc(given.oidc, pace), ldap(given.ldap, pace)]));
  };
}
