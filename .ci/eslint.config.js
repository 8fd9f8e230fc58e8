import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import typescript from 'typescript-eslint';

const openSearchClient = { regex: '^@opensearch-project/', message: 'Only the worker speaks to OpenSearch.' };

/** A relative path that climbs out into one of these top-level folders. */
const folders = (...names) => ({
  regex: `^(\\.\\./)+(${names.join('|')})/`,
  message: 'controller/ and worker/ import shared/, never each other or the tests, and shared/ imports neither.',
});

const mayNotImport = (folder, patterns) => ({
  files: [`${folder}/**/*.ts`],
  extends: [typescript.configs.recommendedTypeCheckedOnly],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    'no-restricted-imports': ['error', { patterns }],
    'no-restricted-syntax': ['error', { selector: 'ImportExpression', message: 'Import statically.' }],
    'max-lines': ['error', 300],
  },
});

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
  mayNotImport('controller', [folders('worker', 'test'), openSearchClient]),
  mayNotImport('worker', [folders('controller', 'test')]),
  mayNotImport('shared', [folders('controller', 'worker', 'test'), openSearchClient]),
  {
    files: ['test/**'],
    // Chai asserts by property, as in `expect(list).to.be.empty`.
    rules: { '@typescript-eslint/no-unused-expressions': 'off' },
  },
);
