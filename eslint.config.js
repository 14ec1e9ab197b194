import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

export default defineConfig(
  globalIgnores(["**/target/"]),
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: ["src/"], languageOptions: { globals: globals.node } },
  { files: ["src/**/*.js", "tests/browser/*.js"], languageOptions: { globals: globals.browser } },
);
