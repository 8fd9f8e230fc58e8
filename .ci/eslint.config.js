import { dirname, relative, resolve } from 'node:path';
import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import typescript from 'typescript-eslint';

const openSearchClient = { regex: '^@opensearch-project/', message: 'Only the worker speaks to OpenSearch.' };

/**
 * Every folder of the source, in order. A file may import from its own folder and from those above it. An entry file
 * is listed by itself, after the folders that it puts together.
 */
const ORDER = `
  shared
  shared/kubernetes
  shared/api
  shared/api/backup
  shared/api/cluster
  shared/api/operation
  shared/api/objects
  shared/api/crd
  shared/contracts
  shared/contracts/upgrade
  shared/contracts/jobs
  shared/safety
  shared/checks
  shared/planning
  shared/planning/pools
  shared/planning/jobs
  shared/planning/autoscaling
  shared/planning/disruption
  shared/planning/status
  shared/planning/plan.ts
  shared/reconcile
  shared/preview

  controller
  controller/runtime
  controller/status
  controller/remotes
  controller/security
  controller/workloads/render
  controller/workloads/read
  controller/workloads/write
  controller/jobs
  controller/adoption
  controller/cluster
  controller/addons
  controller/addons/dashboards
  controller/addons/expose
  controller/addons/monitoring
  controller/autoscaler
  controller/resources
  controller/resources/one-off
  controller/resources/backup
  controller/resources/rehearsal
  controller/resources/operations
  controller/resources/objects
  controller/reconcile
  controller/http
  controller/manager
  controller/cli
  controller/cli/migrate
  controller/cli/adopt
  controller/cli/plan
  controller/cli/report
  controller/cli/main.ts
  controller/main.ts

  worker/gateway
  worker/runtime
  worker/survey
  worker/backup
  worker/restore
  worker/standby
  worker/objects
  worker/security
  worker/upgrade
  worker/rehearsal
  worker/providers
  worker/checks
  worker/operations
  worker/image
  worker/main.ts
`
  .trim()
  .split(/\s+/);

const ROOT = dirname(import.meta.dirname);
const placeOf = (file) => [file, dirname(file)].map((path) => relative(ROOT, path)).find((at) => ORDER.includes(at));

const folderOrder = {
  create(context) {
    const { filename } = context;
    const own = placeOf(filename);
    if (!own)
      return {
        Program: (node) => context.report({ node, message: 'Add this folder to ORDER in .ci/eslint.config.js.' }),
      };
    const check = ({ source }) => {
      if (!source?.value.startsWith('.')) return;
      const file = resolve(dirname(filename), source.value);
      const other = placeOf(file) ?? '';
      const isSameProgram = ['shared', own.split('/')[0]].includes(other.split('/')[0]);
      if (isSameProgram && ORDER.indexOf(other) <= ORDER.indexOf(own)) return;
      const rule = 'A folder imports only the folders above it in ORDER, from shared/ or from its own program.';
      context.report({ node: source, message: `${own} may not import ${relative(ROOT, file)}. ${rule}` });
    };
    return { ImportDeclaration: check, ExportNamedDeclaration: check, ExportAllDeclaration: check };
  },
};

export default defineConfig(
  globalIgnores(['dist/']),
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      eqeqeq: ['error', 'smart'],
      '@typescript-eslint/no-explicit-any': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['{controller,worker,shared}/**/*.ts'],
    extends: [typescript.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { project: { rules: { 'folder-order': folderOrder } } },
    rules: {
      'project/folder-order': 'error',
      'no-restricted-syntax': ['error', { selector: 'ImportExpression', message: 'Import statically.' }],
      'max-lines': ['error', 300],
    },
  },
  {
    files: ['{controller,shared}/**/*.ts'],
    rules: { 'no-restricted-imports': ['error', { patterns: [openSearchClient] }] },
  },
  {
    files: ['test/**'],
    // Chai asserts by property, as in `expect(list).to.be.empty`.
    rules: { '@typescript-eslint/no-unused-expressions': 'off' },
  },
);
