import { join } from 'node:path';
import { expect } from 'chai';
import { isEqual } from 'es-toolkit';
import { connect } from '../../shared/kubernetes/client.ts';
import { startApiServer } from '../harness/api-server.ts';
import { PROJECT } from '../harness/process.ts';
import { isReported } from '../unit/upstream/effects.ts';
import { upstreamKinds } from '../unit/upstream/fields.ts';
import { isBare, specWith, valuesOf } from '../unit/upstream/samples.ts';

/** Names of objects, hosts and subjects, and text with a form of its own, in which a bare number is a mistake. */
const NEVER_A_NUMBER =
  /(\.name|Secret|component|serviceName|Dn|FQDN|ServerName|serverName|URL|[uU]rl|[hH]ost|image|Repo|Ranges|pluginsList|vendor|version|general\.command|policyId|policyName|spec\.roles|jvm|\.type|dls|destination)$/;

/** The programs that read these settings take 5 as well as "5". */
const staysTyped = ({ path }) => /(additionalConfig|\]\.settings)$/.test(path);
const saysByBeingThere = (field) => isBare(field) || /\.(rollover|dataStream)$/.test(field.path);

/** An action or a volume's source with nothing in it is a mistake, and is reported as one. */
const needsContent = (field) =>
  (field.parent.endsWith('Volumes[]') && field.type === 'object') ||
  (/^spec\.states\[\]\.actions\[\]\.(?!retry|timeout)\w+$/.test(field.path) && !saysByBeingThere(field));

const shaped = {
  string: (value) => value,
  'string[]': (value) => [value],
  'map of string': (value) => ({ key: value }),
};

describe('the fields of opensearch.org/v1 on a real API server', function () {
  this.timeout(600_000);
  let server, kubernetes;
  let count = 0;

  before(async () => {
    server = await startApiServer();
    kubernetes = connect({ kubeconfig: server.kubeconfig });
    await server.kubectl(['apply', '--server-side', '-k', join(PROJECT, 'crds')]);
    await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  });
  after(() => server?.stop());

  for (const { kind, definition, fields, leaves } of upstreamKinds) {
    const parsed = (spec) =>
      JSON.parse(JSON.stringify(definition.spec.parse(spec), (_key, value) => value ?? undefined));
    const isValid = (spec) => definition.spec.safeParse(spec).success;

    /** The cases in which what is typed is refused, or is not understood like the clean form. */
    async function faultsIn(cases) {
      const faults = [];
      for (const { field, typed, clean } of cases) {
        const metadata = { name: `sample-${count++}`, namespace: 'default' };
        const fault = await kubernetes
          .create(definition.kind, { metadata, spec: specWith(field, typed) })
          .then(
            ({ spec }) =>
              !(field.isLeaf && isReported(field)) &&
              !isEqual(parsed(spec), parsed(specWith(field, clean))) &&
              'is misread',
          )
          .catch(({ message }) => message);
        if (fault) faults.push(`${field.path}: ${JSON.stringify(typed)}: ${fault}`);
      }
      return faults;
    }

    describe(`of ${kind}`, () => {
      it('are each accepted and kept', async () => {
        const cases = leaves.map((field) => ({ field, typed: valuesOf(field)[0], clean: valuesOf(field)[0] }));
        expect(await faultsIn(cases)).to.eql([]);
      });

      it('may be an empty key where they are optional', async () => {
        const optional = fields.filter(
          (field) => !field.required && !needsContent(field) && isValid(specWith(field, undefined)),
        );
        const cases = optional.map((field) => ({
          field,
          typed: null,
          clean: saysByBeingThere(field) ? {} : undefined,
        }));
        expect(await faultsIn(cases)).to.eql([]);
      });

      it('may be a number or a boolean where they are text', async () => {
        const texts = leaves.filter(({ type, path }) => type in shaped && !NEVER_A_NUMBER.test(path));
        const cases = texts
          .flatMap((field) =>
            [9401, true].map((value) => ({
              field,
              typed: shaped[field.type](value),
              clean: shaped[field.type](staysTyped(field) ? value : String(value)),
            })),
          )
          .filter(({ field, clean }) => isValid(specWith(field, clean)));
        expect(await faultsIn(cases)).to.eql([]);
      });
    });
  }
});
