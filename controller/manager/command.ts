import { Command, Option } from 'commander';
import { connect } from '../../shared/kubernetes/client.ts';
import { createLog, LOG_FORMATS, LOG_LEVELS, messageOf } from '../../shared/logging.ts';
import { VERSION } from '../../shared/version.ts';
import { enabled, enabledControllers, type Flags, loadConfig } from '../runtime/config.ts';
import type { Controller, Service } from '../runtime/context.ts';
import { runManager } from './manager.ts';
import { applyPolicies } from './policies.ts';

const list = (text: string) => text.split(/[\s,]+/).filter(Boolean);

const parseFlags = () =>
  new Command('controller')
    .description('Runs OpenSearch clusters on Kubernetes. A flag overrides the same setting in the config file.')
    .version(VERSION, '--version')
    .option('--config <file>', 'the installation config, in YAML')
    .option('--kubeconfig <file>', "instead of $KUBECONFIG, the pod's service account or ~/.kube/config")
    .option('--context <name>', "instead of the kubeconfig's current context")
    .option('--own-namespace <name>', "where the Lease and the status live (default: the pod's or the context's)")
    .option('--namespaces <names>', 'namespaces to watch, separated by commas (default: all)', list)
    .option('--controllers <names>', 'controllers to run, separated by commas (default: all)', list)
    .option('--services <names>', 'services to run, separated by commas (default: all)', list)
    .option('--worker-image <image>', 'the image that Jobs run')
    .option('--health-port <port>', 'where /healthz, /readyz and /metrics are served (default: 8081)', Number)
    .option('--api-port <port>', 'where the HTTP API is served (default: 8443)', Number)
    .option('--apply-policies <file>', 'apply the admission policies that this file lists, and exit')
    .addOption(new Option('--log-format <format>', '(default: text)').choices(LOG_FORMATS))
    .addOption(new Option('--log-level <level>', '(default: info)').choices(LOG_LEVELS))
    .parse()
    .opts<Flags & { kubeconfig?: string; context?: string; ownNamespace?: string; applyPolicies?: string }>();

/** Runs the controller process: parses the flags, runs the manager, and exits. */
export async function runCommand(known: { controllers: Controller[]; services: Service[] }): Promise<never> {
  const { kubeconfig, context, ownNamespace, applyPolicies: policies, ...flags } = parseFlags();
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stop.abort());
  let log = createLog({ format: flags.logFormat });
  try {
    const config = loadConfig(flags);
    log = createLog(config.log);
    log.info(`Starting version ${VERSION}.`);
    const controllers = enabledControllers(known.controllers, config);
    const services = enabled('services', known.services, config);
    const client = connect({ kubeconfig, context });
    const leaseClient = connect({ kubeconfig, context, timeoutMs: (config.leaseSeconds * 1000) / 3 });
    const namespace = ownNamespace ?? client.namespace;
    if (policies !== undefined) await applyPolicies(client, policies, log);
    else if (!namespace) throw new Error('The kubeconfig names no namespace for the Lease. Give --own-namespace.');
    else await runManager({ config, log, client, leaseClient, namespace, controllers, services }, stop.signal);
  } catch (error) {
    log.error(messageOf(error));
    process.exitCode = 1;
  }
  await new Promise((flushed) => log.end(flushed));
  process.exit();
}
