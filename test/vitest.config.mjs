import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    root: import.meta.dirname,
    projects: [
      {
        test: {
          name: "unit",
          root: import.meta.dirname,
          include: ["{core,cli,webview}/**/*.test.ts"],
          setupFiles: ["support/seed.ts"],
          testTimeout: 60_000,
        },
      },
    ],
  },
});
