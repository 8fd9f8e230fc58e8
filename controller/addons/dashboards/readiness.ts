/** Where Dashboards answers, however the spec has told it. */
import { dashboardsSettings, type DashboardsInputs } from './settings.ts';

const VARIABLE = /\$\{(\w+)\}/g;

/** A setting as Dashboards reads it, or `undefined` if it comes from a variable whose value the spec does not show. */
function effective(inputs: DashboardsInputs, setting: string) {
  const variable = (wanted: string) => inputs.spec.env?.findLast(({ name }) => name === wanted);
  // The image's entry point turns this variable into a flag, which overrides the file.
  const flag = variable(setting.toUpperCase().replaceAll('.', '_'));
  if (flag?.valueFrom) return undefined;
  const settings: Record<string, unknown> = dashboardsSettings(inputs);
  const given = settings[setting];
  const inFile = typeof given === 'string' || typeof given === 'boolean' ? String(given) : '';
  const text = flag?.value || inFile.replaceAll(VARIABLE, (whole, name: string) => variable(name)?.value ?? whole);
  return /\$[({]/.test(text) ? undefined : text;
}

/** The request of the readiness probe, or `undefined` if its path or scheme cannot be known. */
export function readinessRequest(inputs: DashboardsInputs) {
  const [tls, rewrites] = ['server.ssl.enabled', 'server.rewriteBasePath'].map((key) =>
    effective(inputs, key)?.toLowerCase(),
  );
  const prefix = rewrites === 'true' ? effective(inputs, 'server.basePath') : '';
  if (tls === undefined || rewrites === undefined || prefix === undefined) return undefined;
  // Only this route needs no login under every authentication method. It returns 503 until the cluster is reachable.
  return { port: 'http', path: `${prefix}/api/reporting/stats`, scheme: tls === 'true' ? 'HTTPS' : 'HTTP' };
}
