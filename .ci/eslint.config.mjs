import js from "@eslint/js";
import globals from "globals";

// lint-scripts divides the files in the same way for tsc.
const browser = ["**/assets/**"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { ignores: browser, languageOptions: { globals: globals.node } },
  { files: ["**/*.js"], ignores: browser, languageOptions: { sourceType: "commonjs" } },
  { files: browser, languageOptions: { globals: globals.browser, sourceType: "script" } },
];
