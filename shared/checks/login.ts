import type { Check } from './check.ts';

export const loginFailing: Check = ({ providerFaults }) => {
  if (!providerFaults) return 'unknown';
  if (providerFaults.length === 0) return 'passed';
  return { message: `Users of a login provider may be unable to log in. ${providerFaults.join(' ')}` };
};
