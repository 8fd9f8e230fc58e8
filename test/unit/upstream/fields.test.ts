import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { structuralSchema } from '../../../shared/api/crd/structural.ts';
import { migrated } from '../migrate/given.ts';
import { effectsOf, isReported } from './effects.ts';
import { upstreamKinds } from './fields.ts';
import { specWith, valuesOf } from './samples.ts';
import { table, TABLE_FILE } from './table.ts';

/** The API server refuses `false` unless security is off, and then there is no TLS to turn off. */
const ONLY_VALIDATED = 'spec.security.tls.transport.enabled';

const isOpen = (schema) => schema?.['x-kubernetes-preserve-unknown-fields'] === true;

/** Inside an object that keeps unknown fields, anything goes. */
function schemaAt(schema, [step, ...rest]: string[]) {
  if (!schema || step === undefined) return schema;
  const inner = { '[]': schema.items, '*': schema.additionalProperties }[step] ?? schema.properties?.[step];
  return inner ? schemaAt(inner, rest) : isOpen(schema) ? { 'x-kubernetes-preserve-unknown-fields': true } : undefined;
}

function takes(schema, type: string) {
  if (!schema) return false;
  if (!schema.type && isOpen(schema)) return true;
  if (schema['x-kubernetes-int-or-string']) return ['string', 'integer', 'int-or-string'].includes(type);
  if (type.endsWith('[]')) return schema.type === 'array' && takes(schema.items, type.slice(0, -2));
  if (type.startsWith('map of ')) return schema.type === 'object' && takes(schemaAt(schema, ['*']), type.slice(7));
  if (type === 'any') return isOpen(schema.items ?? schema);
  return schema.type === type || (schema.type === 'number' && type === 'integer');
}

describe('the fields of opensearch.org/v1', () => {
  it('are those of ten kinds, each of which has the same names here', () => {
    expect(upstreamKinds.flatMap(({ fields }) => fields)).to.have.length(437);
    expect(upstreamKinds.map(({ definition }) => definition?.kind.plural))
      .to.have.length(10)
      .and.eql(upstreamKinds.map(({ plural }) => plural));
  });

  it('are listed in the documentation (else run "npm run generate")', () => {
    expect(readFileSync(TABLE_FILE, 'utf8')).to.equal(table());
  });

  for (const { kind, definition, fields, leaves } of upstreamKinds) {
    describe(`of ${kind}`, function () {
      this.timeout(300_000);

      it('are in our schema, with a type that takes their values', () => {
        const schema = structuralSchema(definition.spec);
        const misfits = fields.filter(({ steps, type }) => !takes(schemaAt(schema, steps), type));
        expect(misfits.map(({ path }) => path)).to.eql([]);
      });

      it('each either change what the operator makes, or are reported as ignored', async () => {
        const faults = [];
        for (const field of leaves.filter(({ path }) => path !== ONLY_VALIDATED)) {
          const [first, again, second] = await effectsOf(field).catch((error) =>
            expect.fail(`${field.path}: ${error.stack}`),
          );
          if (first !== again) faults.push(`${field.path} differs by chance`);
          else if (first === second && !isReported(field)) faults.push(`${field.path} is ignored silently`);
          else if (first !== second && isReported(field)) faults.push(`${field.path} is reported, but has an effect`);
        }
        expect(faults).to.eql([]);
      });

      it('are each carried over by migrate, which lists those that are ignored', () => {
        for (const field of leaves) {
          const spec = specWith(field, valuesOf(field)[0]);
          const manifest = { apiVersion: 'opensearch.org/v1', kind, metadata: { name: 'logs' }, spec };
          const { spec: ours, notes } = migrated(stringify(manifest, { aliasDuplicateObjects: false }));
          expect(ours, field.path).to.containSubset(spec);
          const named = field.steps
            .filter((step) => /\w/.test(step))
            .some((step) => new RegExp(`${step}: has no effect(?!, because security is off)`).test(notes));
          expect(named, field.path).to.equal(isReported(field));
        }
      });
    });
  }
});
