/** Prints the full name under which the working directory's `deploy/` runs the image of `controller` or `worker`. */
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

const name = `opensearch-job-operator/${process.argv[2]}`;
const { images } = parse(readFileSync('deploy/kustomization.yaml', 'utf8'));
const { newName = name, newTag = 'latest' } = images.find((image) => image.name === name);
const registry = /^([^/]*[.:][^/]*|localhost)\//.test(newName) ? '' : 'docker.io/';
console.log(`${registry}${newName.includes('/') ? '' : 'library/'}${newName}:${newTag}`);
