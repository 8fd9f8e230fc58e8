import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { Option, program } from 'commander';
import * as z from 'zod';
import { digest } from '../shared/digest.ts';
import { connect } from '../shared/kubernetes/client.ts';
import { loadKubeConfig } from '../shared/kubernetes/credentials.ts';
import { createLog, LOG_FORMATS, LOG_LEVELS, messageOf } from '../shared/logging.ts';
import { VERSION } from '../shared/version.ts';
import { implementations } from './operations/index.ts';
import { runJob } from './runtime/run.ts';

const { namespace, request, logFormat, logLevel } = program
  .name('worker')
  .description('Runs one operation on an OpenSearch cluster, writes its result, and exits.')
  .version(VERSION, '--version')
  .requiredOption('--namespace <namespace>', "the request's namespace")
  .requiredOption('--request <configmap>', 'the ConfigMap that holds the request and takes the result')
  .addOption(new Option('--log-format <format>', 'how to write the log').choices(LOG_FORMATS).default('text'))
  .addOption(new Option('--log-level <level>', 'the least severe level to log').choices(LOG_LEVELS).default('info'))
  .parse()
  .opts<{ namespace: string; request: string; logFormat: (typeof LOG_FORMATS)[number]; logLevel: string }>();

// Compiling a schema pays only if it is used far more often than in one Job.
z.config({ jitless: true });

const log = createLog({ format: logFormat, level: logLevel });

/** Exits once the log has been flushed, without waiting for open sockets. */
const exit = (code: number) => setImmediate(() => process.stdout.write('', () => process.exit(code)));

// The first process of a container ignores the signals that it does not handle.
for (const signal of ['SIGTERM', 'SIGINT'] as const) {
  process.on(signal, () => {
    log.warn(`Stopping on ${signal}, with no result. Another run of this Job will continue the work.`);
    exit(128 + constants.signals[signal]);
  });
}

/** A Kubernetes cluster has no name, but it has a CA of its own. */
function identifyNamespace() {
  const { caFile } = loadKubeConfig({}).cluster;
  return caFile && digest([readFileSync(caFile, 'utf8'), namespace]);
}

async function main() {
  log.debug(`Starting version ${VERSION}.`);
  try {
    const kubernetes = connect({ timeoutMs: 10_000 });
    const ref = { namespace, name: request };
    exit(await runJob({ kubernetes, ref, implementations, namespaceId: identifyNamespace(), log }));
  } catch (error) {
    log.error(messageOf(error));
    exit(1);
  }
}

void main();
