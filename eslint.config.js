import js from "@eslint/js";

export default [
  { ignores: ["target", "crates/wend-browser/bundles"] },
  js.configs.recommended,
  // tsc knows the browser's globals, and so is the one to find undefined names.
  { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": ["error", { destructuring: "all" }] } },
  { files: ["checks/shapes/page.js"], languageOptions: { sourceType: "script" } },
];
