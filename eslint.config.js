import js from "@eslint/js";
import globals from "globals";

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"];

export default [
    js.configs.recommended,
    {
        languageOptions: { globals: { ...globals.browser } },
        rules: {
            "eqeqeq": "error",
            "no-eval": "error",
            "no-implied-eval": "error",
            "no-new-func": "error",
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
            "no-restricted-properties": [
                "error",
                ...MARKUP.map((property) => ({ property, message: "Names must stay text." })),
            ],
        },
    },
    { ignores: ["web/**"], languageOptions: { globals: { ...globals.node } } },
];
