#!/usr/bin/env node
// Outside the bundle, so that any Node can parse it and say what is wrong.
/* global process, console */

if (parseInt(process.versions.node) < 24) {
  console.error(`error: kubectl opensearch needs Node 24 or later, and this is Node ${process.versions.node}.`);
  process.exit(1);
}

process.getBuiltinModule('node:module').enableCompileCache();
import('../../dist/plugin/main.mjs');
