// `make lint` installs these packages.
'use strict';

const js = require('./.tools/js/node_modules/@eslint/js');
const globals = require('./.tools/js/node_modules/globals');

module.exports = [
  { ignores: ['.tools/'] },
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, globals: globals.node },
    rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error', strict: 'error' },
  },
];
