import js from "@eslint/js";
import globals from "globals";

const PAGE = ["plugins/exporters/*/page/**/*.js"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { ignores: PAGE, languageOptions: { globals: globals.node } },
  {
    files: PAGE,
    languageOptions: { globals: globals.browser },
    rules: {
      "no-shadow": "error",
      "max-lines-per-function": ["error", 70],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names from a profiled program must stay text: use element().",
        })),
      ],
    },
  },
];
